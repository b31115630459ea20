"""`odel ask`: standard output holds the answer and nothing else."""

import json
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import typer

from odel.cli.options import printable
from odel.cli.terminal.approvals import settle_approval
from odel.cli.terminal.files import Upload, save_picture, take_inline_files
from odel.cli.terminal.time_zone import stream_in_own_zone
from odel.client import Odel
from odel.client.asynchronous import read_file
from odel.errors import InvalidInput, OdelError
from odel.media import TEXT, decode_text, identify
from odel.wire.common import ErrorBody
from odel.wire.events import ApprovalNeededEvent, DoneEvent, ImageEvent, TextEvent

FAILED, PARTLY_FAILED = 1, 3
# More would take minutes to read on a CPU, so it goes as a document, of which the passages that matter are read.
_LONGEST_INLINE_INPUT = 8000


def ask_once(
    odel: Odel, question: str, paths: Sequence[Path], fields: dict[str, Any], output: Path, *, as_json: bool
) -> int:
    try:
        question, files = take_inline_files(question)
        if (schema := fields["schema"]) is not None:
            fields = fields | {"schema": _schema_in(schema)}
        question, piped = _with_standard_input(question)
        with closing(stream_in_own_zone(odel, question or None, files=[*paths, *files, *piped], **fields)) as events:
            for event in events:
                if isinstance(event, TextEvent) and not as_json:
                    typer.echo(printable(event.delta, "\n\t") if sys.stdout.isatty() else event.delta, nl=False)
                elif isinstance(event, ApprovalNeededEvent):
                    settle_approval(odel, event, sys.stderr)
                elif isinstance(event, ImageEvent):
                    _remark(f"Saved {save_picture(odel, event, output)}")
                elif isinstance(event, DoneEvent):
                    return _conclude(event, as_json=as_json, must_be_whole=schema is not None)
    except OdelError as error:
        if as_json:
            typer.echo(ErrorBody(error=error.info()).model_dump_json())
        _remark(error.message)
    return FAILED


def _schema_in(option: str) -> object:
    is_inline = option.lstrip().startswith(("{", "["))
    try:
        return json.loads(option if is_inline else read_file(option)[1])
    except ValueError as error:
        raise InvalidInput(f"{'The schema' if is_inline else option} is no JSON: {error}.", param="schema") from None


def _with_standard_input(question: str) -> tuple[str, list[Upload]]:
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read()
    if not data:
        return question, []
    if identify(data, "Standard input").name == TEXT and len(text := decode_text(data)) <= _LONGEST_INLINE_INPUT:
        return f"{text.strip()}\n\n{question}".strip().replace("\r\n", "\n"), []
    return question, [("standard input", data)]


def _conclude(done: DoneEvent, *, as_json: bool, must_be_whole: bool) -> int:
    if as_json or done.text:
        typer.echo(done.model_dump_json() if as_json else "")
    for source in done.sources:
        _remark(f"[{source.number}] {source.whereabouts}")
    for notice in done.notices:
        _remark(notice.message)
    if done.error:
        _remark(done.error.message)
    if done.status != "completed" or (must_be_whole and any(notice.code == "reply_cut" for notice in done.notices)):
        return FAILED
    return PARTLY_FAILED if any(notice.failure for notice in done.notices) else 0


def _remark(text: str) -> None:
    typer.echo(printable(text), err=True)
