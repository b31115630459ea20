import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

DEPLOY = Path(__file__).parents[2] / "deploy" / "kubernetes"


@pytest.mark.parametrize("version", ["1.31", "1.34"])
@pytest.mark.parametrize("folder", ["base", "vllm"])
def test_the_rendered_manifests_fit_the_api_and_each_other(folder, version):
    from kubernetes_validate import validate

    program = ["kustomize", "build"] if shutil.which("kustomize") else ["kubectl", "kustomize"]
    if not shutil.which(program[0]):
        pytest.skip("Install kustomize or kubectl.")
    objects = list(yaml.safe_load_all(subprocess.check_output([*program, DEPLOY / folder])))
    for each in objects:
        validate(each, version, strict=True)

    def of_kind(kind):
        return {each["metadata"]["name"]: each["spec"] for each in objects if each["kind"] == kind}

    pods, services = {name: spec["template"] for name, spec in of_kind("Deployment").items()}, of_kind("Service")
    settings = {each["name"]: each["value"] for each in pods["gateway"]["spec"]["containers"][0]["env"]}
    assert pods.keys() == services.keys() == {"gateway", "llm", "vision", "imagegen", "tts", "stt"}
    for name, pod in pods.items():
        (container,), port = pod["spec"]["containers"], services[name]["ports"][0]["port"]
        assert services[name]["selector"] == pod["metadata"]["labels"]
        assert container["ports"][0]["containerPort"] == port
        assert name == "gateway" or settings[f"ODEL_{name.upper()}_URL"] == f"http://{name}:{port}"
        assert {mount["name"] for mount in container["volumeMounts"]} == {
            each["name"] for each in pod["spec"]["volumes"]
        }
        for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
            assert len(container[probe].keys() & {"tcpSocket", "httpGet"}) == 1
