"""What `odel up` shows while models load, and the table once they have."""

import time
from collections.abc import Collection
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.table import Column, Table

from odel.wire.gateway import GatewayHealth, UpstreamHealth

_COLOURS = {"ready": "green", "loading": "yellow", "unavailable": "red", "down": "red"}
_LOG_INTERVAL_S = 10


def plain_console(*, stderr: bool = False) -> Console:
    """Names and messages are printed as they are."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


class StatusView:
    def __init__(self, console: Console, url: str) -> None:
        self.url = url
        self.settled = False
        self._console = console
        self._live = Live(console=console, transient=True, auto_refresh=False)
        self._last_logged = 0.0

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, health: GatewayHealth, starting: Collection[str]) -> None:
        """`starting` names our own live processes, which are not down but not yet listening."""
        services = {
            name: UpstreamHealth(status="loading", detail="starting")
            if name in starting and service.status == "down"
            else service
            for name, service in health.services.items()
        }
        activities = [f"{name}: {service.detail}" for name, service in services.items() if service.status == "loading"]
        if not activities and health.status != "loading":
            self._settle(services, usable=health.status != "unavailable")
            return
        progress = "\n".join(activities or ["gateway: warming up"])
        if self._console.is_terminal:
            self._live.update(self._console.render_str(progress), refresh=True)
        elif time.monotonic() - self._last_logged > _LOG_INTERVAL_S:
            self._last_logged = time.monotonic()
            self._console.print(progress)

    def report_exit(self, name: str, status: int, *, restarted: bool) -> None:
        cause = "was killed, perhaps for lack of memory" if status < 0 else f"ended with status {status}"
        sequel = "It is starting again" if restarted else f"The rest go on; `odel serve {name}` starts it again"
        self._console.print(f"{name} {cause}. {sequel}.", style="red")

    def _settle(self, services: dict[str, UpstreamHealth], *, usable: bool) -> None:
        self.settled = True
        self._live.update("")
        self._live.stop()
        table = Table("Service", "Status", Column("Model", overflow="fold"), "Device", box=None)
        for name, service in services.items():
            status = self._console.render_str(service.status, style=_COLOURS.get(service.status, "dim"))
            table.add_row(name, status, service.model, service.device)
        self._console.print("", table, "", soft_wrap=False)
        for name, service in services.items():
            if service.detail and service.status != "disabled":
                self._console.print(f"{name}: {service.detail}")
        if usable:
            self._console.print(f"\nOdel is ready. Try: curl -N {self.url}/chat -d message=Hello", style="bold")
        else:
            self._console.print("\nOdel cannot chat without llm. Press Ctrl-C to stop.", style="bold red")
