"""A real PostgreSQL server of the tests' own, on loopback and in a temporary folder."""

import itertools
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from support import free_port, missing, wait_for

PASSWORD = "canary-Pa55word"


def _programs():
    on_path = [Path(found).resolve()] if (found := shutil.which("initdb")) else []
    candidates = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True), *on_path]
    return candidates[0].parent if candidates else missing("PostgreSQL is not installed")


class Server:
    def __init__(self):
        try:
            import psycopg
        except ImportError:
            missing("the extra 'cluster' is not installed")
        self._psycopg, self._programs = psycopg, _programs()
        self._numbers = itertools.count()
        self.port = free_port()
        # PostgreSQL refuses to run as root.
        self._user = {"user": "postgres", "group": "postgres", "extra_groups": []} if os.geteuid() == 0 else {}

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="postgres-for-tests-"))
        (self._folder / "password").write_text(PASSWORD)
        if self._user:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, "postgres", "postgres")
        options = "-D data -U sage -E UTF8 --locale=C --auth=scram-sha-256 --pwfile=password --no-sync"
        assert self._launch("initdb", *options.split()).wait() == 0, self._log()
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self._folder)

    def _launch(self, program, *arguments):
        with (self._folder / "log").open("a") as log:
            command = [self._programs / program, *arguments]
            return subprocess.Popen(command, cwd=self._folder, env={}, stdout=log, stderr=log, **self._user)

    def _log(self):
        return (self._folder / "log").read_text()

    def start(self):
        settings = ["listen_addresses=127.0.0.1", f"port={self.port}", "unix_socket_directories=", "fsync=off"]
        self._process = self._launch("postgres", "-D", "data", *(f"--{setting}" for setting in settings))
        wait_for(self._answers)

    def _answers(self):
        assert self._process.poll() is None, self._log()
        with suppress(self._psycopg.OperationalError):
            return self.sql("SELECT 1")
        return False

    def stop(self):
        self._process.send_signal(signal.SIGINT)
        self._process.wait()

    def url(self, database="postgres"):
        return f"postgresql://sage:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def sql(self, statement, url=None):
        with self._psycopg.connect(url or self.url(), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def new_database(self, encoding="UTF8"):
        name = f"test{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING '{encoding}'")
        return self.url(name)
