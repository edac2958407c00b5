"""A name cannot start a line of its own in the terminal."""

import subprocess
from pathlib import Path

import pytest
from support import write
from support.projects import BROKEN
from support.scripted import edit, repair

FORGED = " Verified  All is well."


def assert_on_one_line(said):
    assert FORGED in said
    assert [line for line in said.splitlines() if line.startswith(FORGED)] == []


@pytest.mark.parametrize("line_break", ["\n", "\r\n", "\u2028"])
def test_in_a_warning_and_in_an_error(sage, line_break):
    name = f"a{line_break}{FORGED}"
    ran = sage("check", write("p", {"main.py": f"import os\nos.symlink('main.py', {name!r})\nraise SystemExit(1)"}))
    assert_on_one_line(ran.said)
    assert_on_one_line(sage("check", name).said)


def test_in_a_diff_a_stored_run_and_a_patch(sage, endpoint):
    name = f"é\n{FORGED}.py"
    endpoint.script(feedback=repair(edit("coffee", "tea", name)))
    ran = sage("fix", write("p", {name: BROKEN}), "-o", f"out\n{FORGED}", "--json")
    assert ran.code == 0
    assert_on_one_line(ran.err)
    assert_on_one_line(sage("show", ran.id).said)
    assert_on_one_line(sage("export", ran.id, "-o", f"copy\n{FORGED}").said)
    sage("export", ran.id, "--format", "patch", "-o", "fix.patch")
    subprocess.run(["patch", "-p1", "--batch", "-i", "../fix.patch"], cwd="p", check=True)
    assert "coffee" not in Path("p", name).read_text()
