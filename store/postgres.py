"""The store as a schema on a PostgreSQL server.

One connection carries both the writes and the advisory locks, so no write can outlive the lock it was made under.
"""

import hashlib
import re
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.pq import TransactionStatus

from ..state.errors import InputError
from . import file_locks
from .schema import FORMAT_VERSION, table_definitions

SCHEMA = "sagecode"

# Each side gives up on a silent peer after 50 seconds. The server then frees that peer's locks.
_CLIENT_DEFAULTS = {
    "application_name": "sage",
    "connect_timeout": "10",
    "keepalives_idle": "20",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "50000",
}
_SESSION_SETTINGS = {
    "tcp_keepalives_idle": "20",
    "tcp_keepalives_interval": "10",
    "tcp_keepalives_count": "3",
    "tcp_user_timeout": "50000",
    "idle_in_transaction_session_timeout": "60000",
    "idle_session_timeout": "0",  # a run is silent for the whole of a model call
    "default_transaction_isolation": "read committed",
    "extra_float_digits": "3",
    "search_path": SCHEMA,
}


class Postgres:
    Error = psycopg.Error

    def __init__(self, home: Path, url: str) -> None:
        self._parameters = _CLIENT_DEFAULTS | _parsed(url) | {"client_encoding": "UTF8"}
        host, port, name = (self._parameters.get(part, "") for part in ("host", "port", "dbname"))
        address = f"{host}:{port}" if port else host
        self.location = f"postgresql://{address}/{name}"
        self.lock_folder = home / "locks" / f"postgresql-{_lock_number(self.location):x}"
        self._holders: dict[str, psycopg.Connection] = {}
        self._in_transaction = False

    def connect(self) -> None:
        with ExitStack() as on_failure:
            connection = psycopg.connect(make_conninfo(**self._parameters), autocommit=True)
            on_failure.callback(connection.close)
            if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
                raise InputError(
                    f"The database {self.location} is encoded as {encoding}; SAGE needs one created with ENCODING UTF8."
                )
            # The join leaves out settings that an older server lacks.
            connection.execute(
                "SELECT set_config(name, value, false) "
                "FROM unnest(%s::text[], %s::text[]) AS wanted (name, value) JOIN pg_settings USING (name)",
                (list(_SESSION_SETTINGS), list(_SESSION_SETTINGS.values())),
            )
            on_failure.pop_all()
        self._connection = connection

    def version(self) -> int:
        tables = {name for (name,) in self.run("SELECT tablename FROM pg_tables WHERE schemaname = ?", [SCHEMA])}
        if "sage_format" in tables:
            return int(self.run(f"SELECT version FROM {SCHEMA}.sage_format")[0][0])
        if tables:
            raise InputError(f"The schema {SCHEMA} of {self.location} holds tables that are not SAGE's.")
        return 0

    def create(self) -> None:
        self.begin(alone=True)
        if self.version() == 0:
            # IF NOT EXISTS would need the right to create one, even when an administrator has done so.
            if not self.run("SELECT 1 FROM pg_namespace WHERE nspname = ?", [SCHEMA]):
                self.run(f"CREATE SCHEMA {SCHEMA}")
            for definition in table_definitions("BYTEA").values():
                self.run(definition)
            self.run(f"CREATE TABLE sage_format AS SELECT {FORMAT_VERSION} AS version")
        self.commit()

    def run(self, sql: str, values: Sequence[object] = ()) -> Sequence[Any]:
        """Outside a transaction, a connection that turns out to be dead is replaced."""
        sql = sql.replace("%", "%%").replace("?", "%s") if values else sql
        try:
            cursor = self._connection.execute(sql, values or None)
        except psycopg.Error:
            if self._in_transaction or not self._connection.broken:
                raise
            self.connect()
            cursor = self._connection.execute(sql, values or None)
        return cursor.fetchall() if cursor.description else []

    def begin(self, alone: bool) -> None:
        lock = "pg_advisory_xact_lock" if alone else "pg_advisory_xact_lock_shared"
        self.run(f"BEGIN; SELECT {lock}({_lock_number('')})")
        self._in_transaction = True

    def commit(self) -> None:
        if self._connection.info.transaction_status == TransactionStatus.INERROR:
            raise psycopg.OperationalError("an earlier statement of the transaction failed")
        self.run("COMMIT")
        self._in_transaction = False

    def roll_back(self) -> None:
        self._in_transaction = False
        with suppress(psycopg.Error):
            self._connection.rollback()

    def try_lock(self, name: str, held: ExitStack) -> bool:
        # The server grants a session the same lock twice, so it cannot keep this process's threads apart.
        if name in self._holders:
            return False
        with ExitStack() as attempt:
            # The open file shows which process of this machine is the holder.
            if not file_locks.try_lock(self.lock_folder / name, attempt):
                return False
            if not self.run("SELECT pg_try_advisory_lock(?)", [_lock_number(name)])[0][0]:
                return False
            self._holders[name] = self._connection
            attempt.callback(self._unlock, name)
            held.push(attempt.pop_all())
        return True

    def _unlock(self, name: str) -> None:
        with suppress(psycopg.OperationalError):  # the lock went with its connection
            self._holders.pop(name).execute("SELECT pg_advisory_unlock(%s)", [_lock_number(name)])

    def has_lost(self, name: str) -> bool:
        return self._holders.get(name, self._connection) is not self._connection

    def is_locked(self, name: str) -> bool:
        sql = """SELECT 1 FROM pg_locks JOIN pg_database ON pg_database.oid = database
            WHERE datname = current_database() AND locktype = 'advisory' AND granted AND objsubid = 1
            AND (classid::bigint << 32) | objid::bigint = ?"""
        return bool(self.run(sql, [_lock_number(name)]))

    def check(self) -> None:
        writable = "SELECT current_setting('transaction_read_only') = 'off' AND has_table_privilege('runs', 'INSERT')"
        if not self.run(writable)[0][0]:
            raise psycopg.OperationalError("it is read-only for this user")

    def flush(self) -> None:
        """The server does that at each commit."""

    def compact(self) -> None:
        self.run(f"VACUUM {', '.join(table_definitions('BYTEA'))}")

    def close(self) -> None:
        self._connection.close()


def _lock_number(name: str) -> int:
    """Advisory locks are numbers that the whole database shares. The empty name is the lock on transactions."""
    return int.from_bytes(hashlib.sha256(f"{SCHEMA}:{name}".encode()).digest()[:8]) >> 1


def _parsed(url: str) -> dict[str, str]:
    """The driver's own complaints quote the URL. An unescaped @ or / moves part of a password into another field."""
    if url.startswith(("postgresql://", "postgres://")) and "\0" not in url:
        with suppress(psycopg.Error, UnicodeError):
            parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
            has_stray_at = "@" in parts.get("host", "") + parts.get("dbname", "")
            if not has_stray_at and re.fullmatch(r"[0-9,]*", parts.get("port", "")):
                return parts
    raise InputError(
        "SAGE_DATABASE_URL must look like postgresql://user:password@host:5432/database, "
        "with any @, / or % in the password written as %40, %2F or %25."
    )
