"""Damage to SAGE's cache or store is never taken for a fault of the project."""

import base64
import hashlib
import io
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from support import contents, spawn, wait_for, write
from support.wheels import index_of, wheel_of

from sagecode.sandbox import precompiling
from sagecode.sandbox.environments import Environments
from sagecode.sandbox.executor import Executor
from sagecode.sandbox.invocation import Limits
from sagecode.sandbox.workdir import Program
from sagecode.state.observer import Observer
from sagecode.state.options import Settings
from sagecode.state.project import digest_of

LIBRARY = {"whole/__init__.py": "from .part import X", "whole/part.py": "X = 7"}
PROJECT = {"main.py": "import whole\nassert whole.X == 7", "requirements.txt": "whole\n"}


def with_hashes(name, version, files):
    ((file_name, body),) = wheel_of(name, version, files).items()
    with zipfile.ZipFile(io.BytesIO(body)) as plain, zipfile.ZipFile(hashed := io.BytesIO(), "w") as archive:
        *paths, record = plain.namelist()
        lines = [f"{record},,\n"]
        for path in paths:
            archive.writestr(path, plain.read(path))
            digest = base64.urlsafe_b64encode(hashlib.sha256(plain.read(path)).digest()).decode().rstrip("=")
            lines.append(f"{path},sha256={digest},{len(plain.read(path))}\n")
        archive.writestr(record, "".join(lines))
    return {file_name: hashed.getvalue()}


@pytest.fixture(autouse=True)
def cache(private_settings, tmp_path, monkeypatch):
    wheels = with_hashes("whole", "2.0", LIBRARY) | with_hashes("whole", "1.0", LIBRARY)
    wheels |= wheel_of("packaging", "1.0", {}) | wheel_of("large", "1.0", {"large.py": "X = '" + "x" * 2**21 + "'"})
    monkeypatch.setenv("UV_DEFAULT_INDEX", index_of(tmp_path / "index", wheels).as_uri())
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path / "index"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setenv("SAGE_CACHE", str(tmp_path / "cache"))
    write("p", PROJECT)
    return tmp_path / "cache"


def installed(cache, pattern):
    return next(cache.glob(f"environments/*/lib/*/site-packages/{pattern}"))


DAMAGE = {
    "a missing file": lambda cache: installed(cache, "whole/part.py").unlink(),
    "a changed byte, which uv's cache shares": lambda cache: installed(cache, "whole/part.py").write_text("X = 8"),
    "bytecode cut short": lambda cache: os.truncate(installed(cache, "whole/__pycache__/part.*"), 30),
    "no Python": lambda cache: next(cache.glob("environments/*/bin/python")).unlink(),
}


@pytest.mark.slow
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_environment_is_rebuilt_and_the_project_left_alone(sage, cache, damage):
    assert sage("check", "p").code == 0
    before = contents("p")
    DAMAGE[damage](cache)
    ran = sage("fix", "p", "--apply", "--no-model", "--json")
    assert (ran.code, ran.json["stop_reason"], contents("p")) == (0, "already_works", before)


@pytest.mark.parametrize("lost", ["whole/part.py", "*.dist-info/RECORD", "*.dist-info/WHEEL", "*.dist-info/METADATA"])
def test_a_file_lost_from_the_cache_of_uv_is_fetched_again(sage, cache, tmp_path, lost):
    assert (sage("check", "p").code, sage("clean").code) == (0, 0)
    next(tmp_path.glob(f"uv/archive-*/*/{lost}")).unlink()
    assert sage("check", "p").code == 0


def test_damage_in_the_middle_of_a_run_is_mended_too(cache):
    environments = Environments.open(cache, Settings(), Observer())
    environment = environments.prepare(["whole"], ())
    executor, program = Executor(environments, Settings(), digest_of), Program({"a.py": b"import whole"}, "a.py")
    installed(cache, "whole/part.py").unlink()
    assert executor.execute(program, environment).exit_code == 0
    shutil.rmtree(cache)
    assert executor.execute(program, environment).exit_code == 0


def test_an_environment_whose_times_alone_changed_is_kept(sage, cache):
    assert sage("check", "p").code == 0
    os.utime(installed(cache, "sage-hooks.pth"), (5, 5))
    assert sage("check", "p").code == 0
    assert installed(cache, "sage-hooks.pth").stat().st_mtime == 5


def test_bytecode_that_is_cut_short_as_it_is_written_is_never_used(sage, monkeypatch):
    """A limit on a file's size cuts a write short just as a full disk does."""
    write("p", {"main.py": "import large", "requirements.txt": "large"})
    with monkeypatch.context() as full_disk:
        full_disk.setattr(precompiling, "_LIMITS", Limits(file_mb=1))
        ran = sage("check", "p")
    # The newest releases of Python notice, and write no such file.
    assert ran.code == 0 or (ran.code, "Make room on that disk" in ran.err) == (3, True)
    assert sage("check", "p").code == 0


@pytest.mark.slow
def test_doctor_reads_every_byte_of_an_environment(sage, endpoint, cache):
    assert (sage("check", "p").code, sage("doctor").code) == (0, 0)
    part = installed(cache, "whole/part.py")
    status = part.stat()
    part.write_text("X = 8")
    os.utime(part, ns=(status.st_atime_ns, status.st_mtime_ns))
    ran = sage("doctor")
    assert (ran.code, "FAIL  cache" in ran.out) == (3, True)
    assert [sage("clean").code, sage("check", "p").code, sage("doctor").code] == [0, 0, 0]


@pytest.mark.parametrize("size", [10, 10_000], ids=["plain", "deflated"])
def test_a_changed_byte_in_a_stored_body_is_refused_until_it_is_stored_again(sage, endpoint, size):
    text = b"print(1)#" + b"x" * size
    run = sage("fix", write("q", {"main.py": text}), "--no-model", "--json").id
    with closing(sqlite3.connect(Path(os.environ["SAGE_HOME"], "sage.db"))) as database, database:
        (body,) = database.execute("SELECT body FROM blobs WHERE digest = ?", [digest_of(text)]).fetchone()
        database.execute("UPDATE blobs SET body = ? WHERE digest = ?", [body[:-1] + b"?", digest_of(text)])
    refused, doctor = sage("export", run, "-o", "out"), sage("doctor")
    assert (refused.code, "damaged" in refused.err, Path("out").exists()) == (3, True, False)
    assert (doctor.code, run in doctor.out) == (3, True)
    assert sage("fix", "q", "--no-model").code == 0
    assert (sage("export", run, "-o", "out").code, contents("out")) == (0, {"main.py": text})


def test_clean_is_refused_during_a_check(sage, cache, tmp_path, monkeypatch):
    (tmp_path / "t").mkdir()
    waiting = "import os, time\nopen('began', 'w')\nwhile os.path.exists('began'):\n    time.sleep(0.02)\nimport whole"
    check = spawn("check", write("p", {"main.py": waiting}), env=os.environ | {"TMPDIR": str(tmp_path / "t")})
    (began,) = wait_for(lambda: list(tmp_path.glob("t/*/project/began")))
    refused = sage("clean")
    began.unlink()
    check.communicate()
    assert (refused.code, "is using the caches" in refused.err, check.returncode) == (2, True, 0)


def test_clean_removes_only_the_environments_that_sage_made(sage, cache):
    write(cache, {"environments/mine/notes.txt": "kept"})
    assert (sage("check", "p").code, sage("clean").code) == (0, 0)
    assert contents(cache / "environments") == {"mine/notes.txt": b"kept"}
