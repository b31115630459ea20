"""`odel doctor`."""

from collections.abc import Iterable

from rich.text import Text

from odel.cli.doctor import exercises, machine
from odel.cli.doctor.finding import Finding
from odel.cli.doctor.models import ModelAccess
from odel.cli.local import local_services
from odel.cli.status import plain_console
from odel.services import GATEWAY
from odel.settings import SharedSettings

_COLOURS = {"ok": "green", "note": "yellow", "problem": "red"}


def examine() -> int:
    console, shared, local, access = plain_console(), SharedSettings(), local_services(), ModelAccess()
    problems = 0

    def show(title: str, findings: Iterable[Finding]) -> None:
        nonlocal problems
        console.print(title, style="bold")
        for finding in findings:
            problems += finding.level == "problem"
            level = (f"  {finding.level:8}", _COLOURS[finding.level])
            console.print(Text.assemble(level, f"{finding.subject:10}{finding.text}"))

    show("Machine", machine.hardware(shared, local))
    show("Models", map(access.check, local))
    show("Disk", machine.disks(shared, access.bytes_by_folder))
    show("Ports", map(machine.port, [GATEWAY, *local]))
    show("Services", exercises.run_all())
    console.print(f"\nProblems: {problems}." if problems else "\nNo problems.", style="bold")
    return int(bool(problems))
