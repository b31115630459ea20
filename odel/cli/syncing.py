"""`odel docs sync`. It marks the documents that it adds, and neither replaces nor removes any other."""

from contextlib import suppress
from pathlib import Path

from odel.cli.importing import SYNCED_FROM, Import, printable_path
from odel.client import Odel
from odel.errors import InvalidInput, NotFound


class Sync(Import):
    def __init__(self, gateway: Odel, collection: str) -> None:
        super().__init__(gateway, collection)
        self.removed = 0

    def mirror(self, folder: Path, text_field: str | None, *, take_over: bool, allow_empty: bool) -> None:
        # The mark and the ids must both come from the one folder, by whatever link it was reached.
        folder = folder.resolve()
        mark = printable_path(str(folder))
        own = {name for name, document in self._stored.items() if document.metadata.get(SYNCED_FROM) == mark}
        found = self._find([folder])
        # The files of a folder that could not be listed may still be there.
        is_whole = not self.refused
        if own and not found and is_whole and not allow_empty:
            message = f"{folder} is empty, as the folder of an unplugged drive would be, so nothing was removed."
            raise InvalidInput(f"{message} To remove its documents, add --allow-empty.")
        others = set() if take_over else (found.keys() & self._stored.keys()) - own
        for name in sorted(others):
            self._refuse(f"{name} was not added by a sync of this folder, and was left alone. See --take-over.")
        self._send({name: path for name, path in found.items() if name not in others}, text_field, {SYNCED_FROM: mark})
        if gone := sorted(own - found.keys()):
            if is_whole:
                self._remove(gone)
            else:
                self._console.print(f"Nothing was removed, since not all of {folder} could be listed.")

    def _remove(self, names: list[str]) -> None:
        for name in names:
            with suppress(NotFound):
                self._gateway.remove_document(name, collection=self._collection)
                self.removed += 1
                self._console.print(f"Removed {name}.")
