"""The documented commands for a GPU node, with the node and the gateway in network namespaces of their own."""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support import checkpoints
from tests.support.servers import Command, wait_until

pytestmark = pytest.mark.skipif(os.geteuid() != 0 or not shutil.which("ip"), reason="Needs root and iproute2.")

NODE, HOME = f"odel-node-{os.getpid()}", f"odel-home-{os.getpid()}"
MANUAL = (Path(__file__).parents[2] / "docs" / "deployment.md").read_text()


def ip(command):
    subprocess.run(["ip", *command.split()], check=True)


def documented(place):
    words = shlex.split(re.search(rf"^(.*odel .*)# {place}$", MANUAL, re.MULTILINE)[1])
    split = words.index("odel")
    return words[split + 1 :], dict(word.split("=", 1) for word in words[:split])


def curl(*arguments):
    command = ["ip", "netns", "exec", HOME, "curl", "-sN", "--noproxy", "*", *arguments]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)


def answer_of(*arguments):
    return json.loads(curl(*arguments).communicate()[0] or "{}")


def node_status():
    return answer_of("localhost:8000/health").get("services", {}).get("imagegen", {}).get("status")


@pytest.fixture
def link():
    with ExitStack() as made:
        for namespace in (NODE, HOME):
            ip(f"netns add {namespace}")
            made.callback(ip, f"netns delete {namespace}")
        ip(f"-n {HOME} link add link0 type veth peer name link0 netns {NODE}")
        for number, namespace in enumerate((HOME, NODE), start=1):
            ip(f"-n {namespace} address add 10.77.0.{number}/24 dev link0")
            ip(f"-n {namespace} link set link0 up")
            ip(f"-n {namespace} link set lo up")
        yield


def test_a_node_draws_is_cut_off_and_is_taken_back(link, tmp_path):
    (node_command, node_settings), (home_command, home_settings) = documented("on the node"), documented("at home")
    node_settings |= {"ODEL_IMAGEGEN_MODEL": checkpoints.stable_diffusion(tmp_path / "sd"), "HF_HUB_OFFLINE": 1}
    home_settings |= {"ODEL_SERVICES": "imagegen", "ODEL_HEALTH_TIMEOUT_S": 2}
    (hosts := tmp_path / "hosts").write_text("127.0.0.1 localhost\n10.77.0.2 gpu-node\n")
    # `ip netns exec` gives its command mounts of its own.
    at_home = ["ip", "netns", "exec", HOME, "sh", "-c", f'mount --bind {hosts} /etc/hosts && exec "$@"', "-"]

    def drawing(**fields):
        return "localhost:8000/v1/images/generations", "-d", json.dumps({"prompt": "a fox", "seed": 5, **fields})

    with (
        Command(tmp_path / "node", *node_command, within=["ip", "netns", "exec", NODE], **node_settings),
        Command(tmp_path / "home", *home_command, within=at_home, **home_settings),
    ):
        wait_until(lambda: node_status() == "ready", 400)
        assert answer_of("10.77.0.2:8003/v1/models")["error"]["code"] == "unauthorized"
        first = answer_of(*drawing(steps=2))["data"]
        assert not (tmp_path / "node" / "data").exists()

        long_drawing = curl(*drawing(steps=150, size="256x256"))
        metrics = ["10.77.0.2:8003/metrics", "-H", f"Authorization: Bearer {node_settings['ODEL_SERVICE_TOKEN']}"]
        wait_until(lambda: 'odel_jobs_running{queue="imagegen"} 1.0' in curl(*metrics).communicate()[0])
        ip(f"-n {NODE} link set link0 down")
        assert "imagegen service is down" in json.loads(long_drawing.communicate()[0])["error"]["message"]
        assert node_status() == "down"

        ip(f"-n {NODE} link set link0 up")
        wait_until(lambda: node_status() == "ready", 60)
        assert answer_of(*drawing(steps=2))["data"] == first
