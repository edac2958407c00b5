"""One set of SQL, transactions and locks over SQLite or PostgreSQL. Threads may share a Database."""

import hashlib
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from ..state.errors import InputError, UnavailableError
from ..state.text import storable
from .schema import FORMAT_VERSION
from .sqlite import Sqlite

if TYPE_CHECKING:
    from .postgres import Postgres

_SECONDS_BETWEEN_TRIES = 0.02


class StoreError(UnavailableError):
    """The store cannot be opened, read or written."""


class Busy(UnavailableError):
    """Another thread or process holds the lock."""


class Database:
    def __init__(self, home: Path, url: str | None = None) -> None:
        self._backend = _postgres(home, url) if url else Sqlite(home)
        self.location = self._backend.location
        """The file's path, or the server's URL without its user and password."""
        self._mutex = threading.RLock()
        self._in_transaction = False
        with self._guarded("opened"), ExitStack() as on_failure:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._backend.connect()
            on_failure.callback(self.close)
            if self._backend.version() == 0:
                self._backend.create()
            if (version := self._backend.version()) > FORMAT_VERSION:
                other = "SAGE_DATABASE_URL to another database" if url else "SAGE_HOME to another folder"
                raise InputError(
                    f"{self.location} was written by a newer SAGE (format {version}; this one reads {FORMAT_VERSION}). "
                    f"Upgrade SAGE, or set {other}."
                )
            on_failure.pop_all()

    @contextmanager
    def _guarded(self, verb: str) -> Iterator[None]:
        """One thread at a time, and a failure becomes "The store cannot be `verb`"."""
        with self._mutex:
            try:
                yield
            except (self._backend.Error, OSError) as error:
                reason = " ".join(str(error).partition("\n")[0].split()).rstrip(".")
                raise StoreError(f"The store cannot be {verb} at {self.location}: {reason}.") from error

    def query(self, sql: str, *values: object) -> Sequence[Any]:
        """Each `?` stands for a value."""
        with self._guarded("read"):
            return self._backend.run(sql, _storable(values))

    def execute(self, sql: str, *values: object, holding: str = "") -> None:
        with self.transaction(holding), self._guarded("written"):
            self._backend.run(sql, _storable(values))

    @contextmanager
    def transaction(self, holding: str = "", alone: bool = False) -> Iterator[None]:
        """This thread's statements take effect together or not at all. One inside another joins it.

        It is refused if the lock named `holding` was taken here and has been lost. With `alone`, no other overlaps it.
        """
        with self._mutex, ExitStack() as ending:
            if not self._in_transaction:
                ending.enter_context(self._outermost_transaction(alone))
            if holding and self._backend.has_lost(_file_name(holding)):
                raise StoreError(f"The connection to {self.location} broke, and the lock on {holding} went with it.")
            yield

    @contextmanager
    def _outermost_transaction(self, alone: bool) -> Iterator[None]:
        try:
            self._in_transaction = True
            with self._guarded("written"):
                self._backend.begin(alone)
            yield
            with self._guarded("written"):
                self._backend.commit()
        except BaseException:
            self._backend.roll_back()
            raise
        finally:
            self._in_transaction = False

    @contextmanager
    def lock(self, name: str, patience: float) -> Iterator[None]:
        """Excludes every other thread, process and machine, until the block ends or its process dies."""
        deadline, held = time.monotonic() + patience, ExitStack()
        try:
            while not self._try_lock(name, held):
                if time.monotonic() >= deadline:
                    raise Busy(f"The lock on {name} is held elsewhere.")
                time.sleep(_SECONDS_BETWEEN_TRIES)
            yield
        finally:
            with self._guarded("unlocked"):
                held.close()

    @contextmanager
    def sole_runner(self, lock: str, what: str, patience: float = 1) -> Iterator[None]:
        """Takes the lock, or tells the user that `what` is running already."""
        with ExitStack() as held:
            try:
                held.enter_context(self.lock(lock, patience))
            except Busy:
                raise InputError(f"{what} is already running in another process.") from None
            yield

    def _try_lock(self, name: str, held: ExitStack) -> bool:
        with self._guarded("locked"):
            self._backend.lock_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            return self._backend.try_lock(_file_name(name), held)

    def is_locked(self, name: str) -> bool:
        """Looking never makes a taker fail."""
        with self._guarded("read"):
            return self._backend.is_locked(_file_name(name))

    def lock_path(self, name: str) -> Path:
        """The file that a holder on this machine keeps open."""
        return self._backend.lock_folder / _file_name(name)

    def check(self) -> None:
        with self._guarded("used"):
            self._backend.check()

    def flush(self) -> None:
        """What is committed so far then outlasts a power cut. To wait for the disk at every commit is slow."""
        with self._guarded("written"):
            self._backend.flush()

    def compact(self) -> None:
        with self._guarded("compacted"):
            self._backend.compact()

    def close(self) -> None:
        with self._mutex:
            self._backend.close()


def _postgres(home: Path, url: str) -> "Postgres":
    try:
        from .postgres import Postgres
    except ImportError as error:
        raise UnavailableError(
            'SAGE_DATABASE_URL needs the PostgreSQL driver: run pip install ".[cluster]" in a clone of SAGE.'
        ) from error
    return Postgres(home, url)


def _storable(values: Sequence[object]) -> list[object]:
    return [storable(value) if isinstance(value, str) else value for value in values]


def _file_name(lock: str) -> str:
    """Any name as one short file name, different for each."""
    name = quote(lock, safe="", errors="surrogatepass").replace(".", "%2E")
    if 0 < len(name) <= 200:
        return name
    return f"={hashlib.sha256(name.encode()).hexdigest()}"
