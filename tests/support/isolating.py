"""Fixtures for running bare programs under each isolation."""

import sys
import tempfile
import textwrap
from pathlib import Path

import pytest

from sagecode.sandbox import capture
from sagecode.sandbox.invocation import Invocation
from sagecode.sandbox.isolation import choose_isolation, run_isolated
from sagecode.state.errors import UnavailableError
from support import missing

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's own files and sockets")


def require(isolation):
    try:
        return choose_isolation(isolation)
    except UnavailableError as error:
        return missing(str(error))


@pytest.fixture(params=["bubblewrap", "landlock", "none"])
def isolation(request, monkeypatch):
    if request.param != "no /proc":
        return require(request.param)
    as_on_macos = "import psutil; sys.platform = 'darwin'\nfrom sandbox"
    monkeypatch.setattr(capture, "_BOOTSTRAP", capture._BOOTSTRAP.replace("from sandbox", as_on_macos))
    return "none"


@pytest.fixture
def python(tmp_path):
    """Makes an invocation that runs some code as main.py. Its processes all have `tmp_path` in their command line."""

    def make(code, readable=(), **options):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        workdir = folder / "work"
        workdir.mkdir()
        (workdir / "main.py").write_text("import os, sys, time\n" + textwrap.dedent(code))
        readable = [Path(sys.prefix), Path(sys.base_prefix), *readable]
        return Invocation(
            [sys.executable, "-S", str(workdir / "main.py")], workdir, folder / "scratch", readable, **options
        )

    return make


def printed(invocation, isolation):
    outcome = run_isolated(invocation, isolation)
    assert (outcome.exit_code, outcome.limit, outcome.stderr) == (0, None, "")
    return outcome.stdout
