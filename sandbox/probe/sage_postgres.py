"""A PostgreSQL server that lasts as long as one run. The delivered tests get `postgres_server` and `new_database` too.

Arguments: the settings that are to name its database, as JSON, and the command to run.
"""

from __future__ import annotations

import json
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import Iterator


def postgres_program(name: str) -> str:
    """Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        raise RuntimeError("PostgreSQL's programs are not installed; try: apt install postgresql")
    return str(Path(found).resolve().with_name(name))


@contextmanager
def postgres_server() -> Iterator[str]:
    """Its URL, with no database's name. One that is in TEST_POSTGRES_URL serves in place of a new one."""
    if "TEST_POSTGRES_URL" in os.environ:
        yield os.environ["TEST_POSTGRES_URL"]
        return
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        password = secrets.token_hex(8)
        Path(folder, "password").write_text(password)
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
        probe.close()
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(folder, "nobody")

        def start(name: str, *arguments: str) -> subprocess.Popen[bytes]:
            def leave_root() -> None:
                if os.geteuid() == 0:
                    os.setuid(Path(folder).stat().st_uid)

            command = [postgres_program(name), "-D", "data", *arguments]
            with Path(folder, "log").open("ab") as log:
                return subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, preexec_fn=leave_root)

        start("initdb", "-U", "app", "-A", "password", "--pwfile=password", "-E", "UTF8", "--no-locale", "-N").wait()
        server = start("postgres", "-h", "127.0.0.1", "-p", port, "-k", "", "-F")
        try:
            while subprocess.call([postgres_program("pg_isready"), "-q", "-h", "127.0.0.1", "-p", port, "-U", "app"]):
                if server.poll() is not None:
                    raise RuntimeError(f"PostgreSQL did not start: {Path(folder, 'log').read_text()}")
                time.sleep(0.05)
            yield f"postgresql://app:{password}@127.0.0.1:{port}"
        finally:
            server.send_signal(signal.SIGQUIT)
            server.wait()


def new_database(server: str, examples: dict[str, str]) -> tuple[str, dict[str, str]]:
    """An empty one's URL, and the settings that name it, each with its example's driver."""
    name = f"db_{secrets.token_hex(4)}"
    subprocess.run([postgres_program("createdb"), f"--maintenance-db={server}/postgres", name], check=True)
    url = f"{server}/{name}"
    return url, {setting: url.replace("postgresql", text.partition(":")[0], 1) for setting, text in examples.items()}


def main(examples: dict[str, str], command: list[str]) -> int:
    """With SAGE_POSTGRES_DUMP, the database comes from that file and goes back to it."""
    dump = os.environ.get("SAGE_POSTGRES_DUMP")
    with postgres_server() as server:
        url, settings = new_database(server, examples)
        if dump and Path(dump).exists():
            subprocess.run([postgres_program("psql"), "-Xq", "-o", os.devnull, "-f", dump, url], check=True)
        code = subprocess.call(command, env={**os.environ, **settings, "TEST_POSTGRES_URL": server})
        if dump:
            subprocess.run([postgres_program("pg_dump"), "--no-owner", "-f", dump, url], check=True)
    return 128 - code if code < 0 else code


if __name__ == "__main__":
    sys.exit(main(json.loads(sys.argv[1]), sys.argv[2:]))
