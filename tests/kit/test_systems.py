"""What Odel decides on systems that the tests do not run on, and what an install without constraints gets."""

import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def find_python(folder, pythons, system="Linux", machine="x86_64", **environment):
    programs = {name: f"echo Python {version}" for name, version in pythons.items()}
    programs["uname"] = f'[ "$1" = -s ] && echo {system} || echo {machine}'
    for name, script in programs.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    command = [shutil.which("bash"), ROOT / "scripts/find_python.sh"]
    return subprocess.run(command, env={"PATH": str(folder), **environment}, capture_output=True, text=True)


def test_make_passes_over_a_python_that_is_too_new(tmp_path):
    pythons = {"python3": "3.15.0", "python3.12": "3.12.4"}
    assert find_python(tmp_path, pythons, "Darwin", "arm64").stdout == "python3.12\n"
    assert "needs Python 3.11 to 3.14" in find_python(tmp_path, pythons, PYTHON="python3").stderr


@pytest.mark.parametrize("version", ["3.9.1", "3.10.2", "3.11.0", "3.14.1", "3.15.0"])
def test_make_and_pip_accept_the_same_pythons(tmp_path, version):
    accepted = find_python(tmp_path, {"python3": version}).returncode == 0
    assert accepted == (version in SpecifierSet(PROJECT["requires-python"]))


@pytest.mark.parametrize(
    ("system", "machine", "said"),
    [("Darwin", "x86_64", "Intel Macs"), ("MINGW64_NT-10.0", "x86_64", "WSL 2"), ("Linux", "armv7l", "ARM64")],
)
def test_make_refuses_another_system_in_one_line(tmp_path, system, machine, said):
    result = find_python(tmp_path, {"python3": "3.12.0"}, system, machine)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, said in line) == (1, True)


@pytest.mark.parametrize(
    ("system", "command", "said"),
    [("Windows", "up", "WSL 2"), ("Windows", "serve gateway", "WSL 2"), ("Darwin", "serve llm", "Intel Macs")],
)
def test_the_command_refuses_another_system_in_one_line(tmp_path, system, command, said):
    program = (
        "import platform, psutil, signal, sys;"
        f"platform.system, platform.machine = lambda: {system!r}, lambda: 'x86_64';"
        "sys.modules['resource'] = None; del signal.SIGHUP; from odel.cli import main; main()"
    )
    arguments = [sys.executable, "-c", program, *command.split()]
    result = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, said in line) == (1, True)


@pytest.mark.parametrize("library", ["torch", "openvino"])
def test_a_wheel_takes_the_very_release_that_a_clone_shares_with_the_converter(library):
    declared = [Requirement(line) for extra in PROJECT["optional-dependencies"].values() for line in extra]
    pinned = map(Requirement, (ROOT / "requirements/constraints.txt").read_text().splitlines())
    in_a_wheel, in_a_clone = ({str(it.specifier) for it in each if it.name == library} for each in (declared, pinned))
    assert in_a_wheel == in_a_clone != set()
