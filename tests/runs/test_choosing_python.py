"""The Python that a project gets when the user names none."""

import os
import platform
from pathlib import Path

import pytest

from sagecode.runs.choosing_python import python_for
from sagecode.sandbox.uv import Uv


def chosen(folder, pinned, required=None):
    (folder / ".python-version").write_bytes(pinned)
    return python_for(folder, required, Uv(Path(os.environ["SAGE_CACHE"], "uv")))


@pytest.mark.parametrize("pinned", [b"3.9\n", b"# ours\r\ncpython@3.9.1\r\n", "3.9".encode("utf-16")])
def test_python_version_is_followed(tmp_path, pinned, monkeypatch):
    monkeypatch.setattr("sagecode.runs.choosing_python.is_available", lambda *_: True)
    assert chosen(tmp_path, pinned, ">=3.8") == ("3.9", [])


def test_a_path_in_python_version_is_never_taken(tmp_path):
    assert chosen(tmp_path, b"./bin/python3.9") == (None, [])


def test_a_python_that_is_too_old_gives_way_with_a_warning(tmp_path):
    python, warnings = chosen(tmp_path, b"2.7.18", "<3.7")
    assert python is None
    assert ".python-version asks for Python 2.7" in warnings[0]
    assert platform.python_version() in warnings[1]


def test_a_range_never_yields_a_python_that_the_probes_do_not_run_on(tmp_path):
    assert chosen(tmp_path, b"", ">=2.7,<3.10") == (">=2.7,<3.10,>=3.8", [])


def test_a_python_that_cannot_be_had_gives_way_to_the_nearest_before_it(tmp_path, monkeypatch):
    monkeypatch.setattr("sagecode.runs.choosing_python.is_available", lambda *_: False)
    monkeypatch.setattr("sagecode.runs.choosing_python.locate", lambda wanted, _: wanted in ("3.25", "3.26", "3.29"))
    python, (gap,) = chosen(tmp_path, b"3.28")
    assert (python, "3.28, which is not installed" in gap) == ("3.26", True)
