"""What the gateway keeps: a SQLite file and a folder of files. Everything has an owner."""

from pathlib import Path

from odel.serving.data_lock import lock_folder
from odel.stored import FILES_FOLDER, GATEWAY_DATABASE
from odel_gateway.store.attachments import Attachments
from odel_gateway.store.collections import Collections
from odel_gateway.store.conversations import Conversations
from odel_gateway.store.database import Database
from odel_gateway.store.facts import Facts
from odel_gateway.store.files import Files
from odel_gateway.store.histories import Histories
from odel_gateway.store.turns import Turns


class Store:
    def __init__(self, folder: Path) -> None:
        self._lock = lock_folder(folder, "gateway")
        self.database = Database(folder / GATEWAY_DATABASE)
        self.files = Files(self.database, folder / FILES_FOLDER)
        self.histories = Histories(self.database)
        self.turns = Turns(self.database, self.files, self.histories)
        self.conversations = Conversations(self.database, self.histories)
        self.attachments = Attachments(self.database, self.histories)
        self.facts = Facts(self.database)
        self.collections = Collections(self.database)

    def close(self) -> None:
        self.database.close()
        self._lock.release()
