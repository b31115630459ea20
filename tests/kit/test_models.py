"""Choosing, fetching and converting models, against a hub of our own on loopback."""

import hashlib
import importlib
import shutil
from types import SimpleNamespace

import pytest
from fastapi import FastAPI, Response
from huggingface_hub import constants, hf_api

from odel.cli.doctor.models import ModelAccess
from odel.cli.pull import pull_models
from odel.errors import BadSetting, DiskFull, Unavailable
from odel.models.choice import choose_model
from odel.models.derived import convert_once
from odel.profiles import default_choices
from odel.services import SERVICES
from odel.settings import Address, SharedSettings
from odel_imagegen.settings import ImagegenSettings
from odel_llm.settings import LlmSettings
from tests.support.servers import Command, Served, free_ports

GEMMA, FALLBACK = "google/gemma-2-2b-it", "ibm-granite/granite-3.3-2b-instruct"
COMMIT = "a" * 40
FILES = {"config.json": b"{}", "model.safetensors": b"weights", "pytorch_model.bin": b"a pickle"}


@pytest.fixture
def hub(tmp_path, monkeypatch):
    app, gated = FastAPI(), {GEMMA}

    def refusal(owner, name):
        return Response(status_code=401, headers={"X-Error-Code": "GatedRepo"}) if f"{owner}/{name}" in gated else None

    @app.get("/api/models/{owner}/{name}")
    @app.get("/api/models/{owner}/{name}/revision/main")
    def info(owner, name):
        return {"id": f"{owner}/{name}", "sha": COMMIT, "gated": "manual" if owner == "google" else False}

    @app.get("/api/models/{owner}/{name}/auth-check")
    def auth_check(owner, name):
        return refusal(owner, name)

    @app.get("/api/models/{owner}/{name}/tree/{commit}")
    def tree():
        return [{"type": "file", "path": path, "size": len(data), "oid": digest(data)} for path, data in FILES.items()]

    @app.api_route("/{owner}/{name}/resolve/{commit}/{path}", methods=["GET", "HEAD"])
    def download(owner, name, path):
        headers = {"ETag": digest(FILES[path]), "X-Repo-Commit": COMMIT}
        return refusal(owner, name) or Response(FILES[path], headers=headers)

    with Served(app) as server:
        template = server.url + "/{repo_id}/resolve/{revision}/{filename}"
        settings = {"ENDPOINT": server.url, "HUGGINGFACE_CO_URL_TEMPLATE": template, "HF_HUB_CACHE": str(tmp_path)}
        for name, value in (settings | {"HF_HUB_OFFLINE": False, "HF_HUB_DISABLE_IMPLICIT_TOKEN": True}).items():
            monkeypatch.setattr(constants, name, value)
        monkeypatch.setattr(hf_api.api, "endpoint", server.url)
        server.gated = gated
        yield server


def digest(data):
    return hashlib.sha1(data).hexdigest()


def choose(report=lambda _: None, **settings):
    return choose_model(LlmSettings(shared=SharedSettings(profile="cpu"), **settings), report)


def test_a_refused_first_choice_is_replaced_with_the_way_to_get_it(hub):
    progress = []
    choice = choose(progress.append)
    assert choice.settings.model == FALLBACK
    assert sorted(file.name for file in choice.found[0].iterdir()) == ["config.json", "model.safetensors"]
    assert f"accept its terms at https://huggingface.co/{GEMMA} and set HF_TOKEN" in choice.fallback_reason
    assert progress[0].startswith(f"downloading {FALLBACK}")
    hub.gated.clear()
    assert (choose().settings.model, choose().fallback_reason) == (GEMMA, None)


def test_with_the_hub_unreachable_the_first_cached_choice_runs(hub):
    folder = choose().found[0]
    hub.stop()
    assert choose().found[0] == folder
    (folder / "model.safetensors").unlink()
    with pytest.raises(Unavailable, match="cannot be reached"):
        choose()


def test_a_model_that_the_user_names_is_never_replaced(hub, tmp_path):
    with pytest.raises(Unavailable, match="HF_TOKEN"):
        choose(model=GEMMA)
    with pytest.raises(Unavailable, match="neither a folder nor a hub id"):
        choose(model=str(tmp_path / "missing"))
    assert choose(model=str(tmp_path)).found[0] == tmp_path


def test_a_download_that_cannot_fit_is_not_begun(hub, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1))
    with pytest.raises(DiskFull, match="set HF_HOME"):
        choose()


def test_doctor_tells_what_pull_then_gets_for_use_offline(hub, tmp_path):
    ports = dict(zip(["ODEL_PORT", "ODEL_LLM_PORT", "ODEL_IMAGEGEN_PORT"], free_ports(3), strict=True))
    environment = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": tmp_path / "hub", "ODEL_PROFILE": "cpu", **ports}
    environment |= {"ODEL_SERVICES": "llm", "ODEL_LLM_ENGINE": "transformers", "HF_HUB_DISABLE_IMPLICIT_TOKEN": 1}

    def odel(command, **more):
        process = Command(tmp_path / "run", command, **environment | more)
        return process.wait(120), process.output

    status, output = odel("doctor")
    assert (status, f"{FALLBACK} needs a download" in output, "set HF_TOKEN" in output) == (0, True, True), output
    assert not list(tmp_path.glob("hub/**/*.safetensors"))
    status, output = odel("pull", ODEL_SERVICES="imagegen,llm", ODEL_IMAGEGEN_MODEL="gone.safetensors")
    assert (status, "no file gone.safetensors" in output, f"{FALLBACK} is ready" in output) == (1, True, True), output
    hub.stop()
    assert f"{FALLBACK} needs no download" in odel("doctor")[1]


def test_pull_and_doctor_go_on_without_a_model_that_a_service_can_spare(monkeypatch, tmp_path, capsys):
    settings = {"RAG_MODEL": tmp_path, "RAG_RERANKER": tmp_path, "RAG_ENTAILMENT_MODEL": "no such/model!"}
    for name, value in (settings | {"SERVICES": "rag", "PROFILE": "tiny"}).items():
        monkeypatch.setenv(f"ODEL_{name}", str(value))
    assert pull_models() == 0
    for said in (" ".join(capsys.readouterr().out.split()), ModelAccess().check("rag").text):
        assert "It will run without no such/model!" in said


def test_an_interrupted_conversion_is_redone_and_a_whole_one_is_kept(tmp_path):
    source, cache, calls = tmp_path / "source", tmp_path / "cache", []
    source.mkdir()
    (source / "model.safetensors").write_text("first")

    def convert(folder):
        folder.mkdir()
        calls.append(folder)
        if len(calls) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        convert_once("m", source, cache, convert)
    (calls[0] / "left by kill -9").mkdir(parents=True)
    whole = convert_once("m", source, cache, convert)
    assert (list(whole.iterdir()), convert_once("m", source, cache, convert), len(calls)) == ([], whole, 2)
    (source / "model.safetensors").write_text("retrained")
    assert convert_once("m", source, cache, convert) != whole


def test_a_profiles_settings_apply_to_its_own_model_and_yield_to_the_users(monkeypatch):
    cpu = SharedSettings(profile="cpu")
    monkeypatch.setenv("ODEL_IMAGEGEN_STEPS", "6")
    monkeypatch.setenv("ODEL_IMAGEGEN_MODEL", "")
    (default,) = ImagegenSettings(shared=cpu).choices()
    assert (default.scheduler, default.steps) == ("lcm", 6)
    (named,) = ImagegenSettings(shared=cpu, model="me/mine").choices()
    assert (named.model, named.lora, named.scheduler, named.steps) == ("me/mine", None, None, 6)


@pytest.mark.parametrize("profile", ["cpu", "gpu", "small", "tiny"])
@pytest.mark.parametrize("service", SERVICES)
def test_profiles_hold_only_real_settings(profile, service):
    module = importlib.import_module(f"odel_{service}.settings")
    for choice in default_choices(profile, service):
        assert getattr(module, f"{service.title()}Settings")(**choice).model == choice["model"]


def test_a_bad_setting_is_named(monkeypatch):
    monkeypatch.setenv("ODEL_TTS_PORT", "loud")
    with pytest.raises(BadSetting, match="ODEL_TTS_PORT cannot be 'loud'"):
        Address.of("tts")
