import asyncio
import functools
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import alembic.command
import alembic.config
import alembic.util
import sqlalchemy
from sqlalchemy.orm import Session

from odel.stored import from_a_newer_odel

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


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

    async def run(self, work: Callable[[Session], Result]) -> Result:
        def in_transaction() -> Result:
            with Session(self.engine, expire_on_commit=False) as session, session.begin():
                return work(session)

        return await asyncio.get_running_loop().run_in_executor(self._thread, in_transaction)

    def close(self) -> None:
        self._thread.shutdown()
        self.engine.dispose()


class Repository:
    def __init__(self, database: Database) -> None:
        self.database = database


Self = TypeVar("Self", bound=Repository)


def transaction(
    method: Callable[Concatenate[Self, Session, Arguments], Result],
) -> Callable[Concatenate[Self, Arguments], Coroutine[Any, Any, Result]]:
    """Make a method that takes a session into a coroutine that runs as one transaction."""

    @functools.wraps(method)
    async def call(self: Self, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return await self.database.run(lambda session: method(self, session, *args, **kwargs))

    return call


def _configure(connection: Any, _: object) -> None:
    # The driver would commit before each CREATE, so a migration could be left half done. BEGIN is ours to send.
    connection.isolation_level = None
    # In WAL mode, NORMAL loses nothing when the process dies, and spares each streamed token an fsync.
    for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")
