"""`odel pull`."""

from collections.abc import Callable

from odel.cli.local import local_services, settings_of
from odel.cli.status import plain_console
from odel.errors import OdelError
from odel.services import ServiceName


def pull_models() -> int:
    console, failed = plain_console(), False
    for name in local_services():
        try:
            with console.status(name) as status:
                outcome = _pull(name, lambda progress: status.update(console.render_str(progress)))
            console.print(f"{name}: {outcome}")
        except OdelError as error:
            console.print(f"{name}: {error.message}", style="red")
            failed = True
    return int(failed)


def _pull(name: ServiceName, report: Callable[[str], None]) -> str:
    settings = settings_of(name)
    # Only now is the hub's client known to be installed.
    from odel.models.choice import choose_model
    from odel.models.hub import fetch_model

    choice = choose_model(settings, report)
    choice.settings.install_tools(report)
    remarks = [choice.fallback_reason or ""]
    for download in choice.settings.optional_downloads():
        try:
            fetch_model(download, report)
        except OdelError as error:
            remarks.append(f"It will run without {download.name}. {error.message}")
    return " ".join(filter(None, [f"{choice.settings.model} is ready for use offline.", *remarks]))
