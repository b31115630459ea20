import os
import signal
import time
from contextlib import closing

import pytest

from odel.errors import ClientError
from odel.serving.jobs import JobCancelled, JobContext
from odel_rag.parser_process import ParserProcess
from odel_rag.parts import Content, Passage
from odel_rag.readers.file import File, Limits


def misbehave(file):
    if file.name == "dies":
        os.kill(os.getpid(), signal.SIGKILL)
    ballast = b"x" * 2**29 if file.name == "swells" else b""
    if file.name == "hangs" or ballast:
        time.sleep(600)
    return Content([Passage(file.data.decode())])


def file(name, **limits):
    return File(b"text", name, name, Limits(**limits))


@pytest.mark.parametrize(
    ("name", "limits", "cause"),
    [
        ("dies", {}, "crashed on dies"),
        ("hangs", {"max_parse_s": 1}, "not read within 1 s"),
        ("swells", {"max_parse_memory_mb": 400}, "over 400 MB of memory"),
    ],
)
def test_a_parser_that_fails_costs_only_its_file(name, limits, cause):
    with closing(ParserProcess(misbehave)) as parser:
        with pytest.raises(ClientError, match=cause):
            parser.read(file(name, **limits), JobContext().raise_if_cancelled)
        assert parser.read(file("next"), JobContext().raise_if_cancelled).parts == [Passage("text")]


def test_parsing_ends_when_the_client_leaves():
    job = JobContext()
    job.cancelled.set()
    with closing(ParserProcess(misbehave)) as parser, pytest.raises(JobCancelled):
        parser.read(file("hangs"), job.raise_if_cancelled)
