from collections import Counter
from pathlib import Path

from odel.cli.doctor.finding import Finding
from odel.cli.local import settings_of
from odel.errors import OdelError
from odel.models.progress import readable_size
from odel.services import ServiceName


class ModelAccess:
    """Which model each service would run, found without downloading any."""

    def __init__(self) -> None:
        self.bytes_by_folder: Counter[Path] = Counter()

    def check(self, name: ServiceName) -> Finding:
        try:
            settings = settings_of(name)
            # Only now is the hub's client known to be installed.
            from odel.models.choice import first_choice
            from odel.models.hub import bytes_to_download, hub_cache

            choice = first_choice(settings, bytes_to_download)
        except OdelError as error:
            return Finding(name, error.message, "problem")
        size, remarks = sum(choice.found), [choice.fallback_reason] if choice.fallback_reason else []
        for download in choice.settings.optional_downloads():
            try:
                size += bytes_to_download(download)
            except OdelError as error:
                remarks.append(f"It will run without {download.name}. {error.message}")
        self.bytes_by_folder[hub_cache()] += size
        state = f"needs a download of {readable_size(size)}; `odel pull` gets it" if size else "needs no download"
        return Finding(name, " ".join([f"{choice.settings.model} {state}.", *remarks]), "note" if remarks else "ok")
