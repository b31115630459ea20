import asyncio
import functools
import sqlite3
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar, cast

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy
from sqlalchemy.orm import Session

from odel.serving.disk_reserve import DiskReserve
from odel.serving.write_ahead_log import empty_log
from odel.stored import from_a_newer_odel

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Kind = Literal["lazy", "durable", "ending", "erasure"]


class Database:
    """SQLite has one writer at a time, so one thread runs every transaction and none ever waits on a lock."""

    def __init__(self, file: Path) -> None:
        self.engine = sqlalchemy.create_engine(sqlalchemy.URL.create("sqlite", database=str(file)))
        sqlalchemy.event.listen(self.engine, "connect", _configure)
        sqlalchemy.event.listen(self.engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="database")
        config = alembic.config.Config()
        config.set_main_option("script_location", "odel_gateway.store:migrations")
        try:
            with self.engine.begin() as config.attributes["connection"]:
                alembic.command.upgrade(config, "head")
        except alembic.util.CommandError as error:
            raise from_a_newer_odel(file) from error
        self._reserve = DiskReserve(file)
        self._log_holds_erased = False

    async def run(self, work: Callable[[Session], Result], kind: Kind = "durable") -> Result:
        return await asyncio.get_running_loop().run_in_executor(self._thread, self._run, work, kind)

    def _run(self, work: Callable[[Session], Result], kind: Kind) -> Result:
        def attempt() -> Result:
            with self.engine.connect() as connection:
                # In WAL mode NORMAL loses nothing when the process dies, and FULL nothing when the power does.
                connection.connection.cursor().execute(f"PRAGMA synchronous = {'NORMAL' if kind == 'lazy' else 'FULL'}")
                with Session(connection, expire_on_commit=False) as session, session.begin():
                    return work(session)

        result = self._reserve.spend_on(attempt) if kind in ("ending", "erasure") else attempt()
        if kind == "erasure" or (kind == "ending" and self._log_holds_erased):
            self._empty_log()
        if kind in ("ending", "erasure"):
            self._reserve.refill()
        return result

    def _empty_log(self) -> None:
        """If a backup or a full disk is in the way, the end of the next turn tries again."""
        self._log_holds_erased = True
        with suppress(sqlite3.OperationalError), closing(self.engine.raw_connection()) as connection:
            self._log_holds_erased = not empty_log(cast(sqlite3.Connection, connection.driver_connection))

    def close(self) -> None:
        self._thread.shutdown()
        self.engine.dispose()
        self._reserve.close()


class Repository:
    def __init__(self, database: Database) -> None:
        self.database = database


Self = TypeVar("Self", bound=Repository)


@dataclass(frozen=True)
class _Transactional:
    kind: Kind

    def __call__(
        self, method: Callable[Concatenate[Self, Session, Arguments], Result]
    ) -> Callable[Concatenate[Self, Arguments], Coroutine[Any, Any, Result]]:
        """Make a method that takes a session into a coroutine that runs as one transaction."""

        @functools.wraps(method)
        async def call(repository: Self, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            return await repository.database.run(
                lambda session: method(repository, session, *args, **kwargs), self.kind
            )

        return call


transaction = _Transactional("durable")
lazy_transaction = _Transactional("lazy")
"""It does not wait for the disk. The next durable one takes it along."""
ending = _Transactional("ending")
"""It works on a full disk, for which it may be run twice."""
erasure = _Transactional("erasure")
"""As `ending`, and it leaves no copy of what it removes."""


def _configure(connection: Any, _: object) -> None:
    # The driver would commit before each CREATE, so a migration could be left half done. BEGIN is ours to send.
    connection.isolation_level = None
    for pragma in ("journal_mode = WAL", "foreign_keys = ON", "secure_delete = ON", "fullfsync = ON"):
        connection.execute(f"PRAGMA {pragma}")
