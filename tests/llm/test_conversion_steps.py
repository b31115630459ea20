import sys

import pytest
import uv

from odel.errors import Unavailable
from odel_llm.steps import run_step

WRAPPED = """
import json
try:
    json.trace
except AttributeError as error:
    raise RuntimeError("Tracing failed.\\nPlease read the tutorial.") from error
"""


def failure(command, log):
    with pytest.raises(Unavailable) as raised:
        run_step(command, {}, "converting", log, lambda _: None)
    return raised.value.message


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        (WRAPPED, "AttributeError: module 'json' has no attribute 'trace'"),
        ("import os; os.kill(os.getpid(), 9)", "it was killed, probably for lack of memory"),
        ("import sys; print('Loading'); sys.stdout.flush(); sys.exit('No such task.')", "No such task"),
        ("import sys; sys.exit(3)", "it ended with status 3"),
    ],
)
def test_a_failure_names_its_first_cause_and_its_log(tmp_path, program, cause):
    log = tmp_path / "new" / "model.log"
    assert failure([sys.executable, "-c", program], log) == f"Failed while converting: {cause}. The log is {log}."
    assert ("Please read the tutorial." in log.read_text()) == (program == WRAPPED)


def test_a_failed_install_names_the_package(tmp_path):
    command = [uv.find_uv_bin(), "pip", "install", "--python", sys.executable, "--target", str(tmp_path / "libraries")]
    message = failure([*command, "--offline", "--no-index", "--no-config", "optimum==0.0.0"], tmp_path / "install.log")
    assert "No solution found" in message
    assert "optimum" in message


def test_success_removes_the_log_of_an_earlier_failure(tmp_path):
    failure([sys.executable, "-c", WRAPPED], tmp_path / "model.log")
    run_step([sys.executable, "-c", "print(1)"], {}, "converting", tmp_path / "model.log", lambda _: None)
    assert not list(tmp_path.iterdir())
