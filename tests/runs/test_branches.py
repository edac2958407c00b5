"""`--branch`, on real repositories."""

from pathlib import Path

import pytest
from support import contents, write
from support.repositories import committed, git
from support.scripted import code, edit, plan, repair

TWO_FAULTS = {
    "main.py": "import tools\n\nprint(math.sqrt(49), tools.twice(2))\n",
    "tools.py": "def twice(n):\n    return operator.mul(n, 2)\n",
}
ONE_FAULT = {"main.py": "print(math.sqrt(49))\n"}


def fix(sage, folder, *flags):
    return sage("fix", folder, "--no-model", "--json", *(flags or ["--branch", "repair"]))


def untouched(folder):
    return {name: body for name, body in contents(folder).items() if not name.startswith((".git/objects", ".git/logs"))}


def test_each_repair_is_a_commit_and_nothing_else_changes_or_runs(sage, tmp_path):
    files = {f"app/{name}": text for name, text in TWO_FAULTS.items()}
    top = committed("r", files | {"other.txt": "a", "app/big.bin": "b", ".gitattributes": "*.bin filter=odd\n"})
    write(top, {"other.txt": "staged", "app/notes.txt": "untracked"})
    git(top, "add", "other.txt")
    spy = f"#!/bin/sh\ntouch {tmp_path}/ran\n"
    for hook in ("pre-commit", "post-commit", "reference-transaction", "post-index-change", "spy"):
        write(top, {f".git/hooks/{hook}": spy}).joinpath(f".git/hooks/{hook}").chmod(0o755)
    for key in ("filter.odd.clean", "filter.odd.process", "core.fsmonitor", "gpg.program"):
        git(top, "config", key, str(Path("r/.git/hooks/spy").resolve()))
    git(top, "config", "commit.gpgsign", "true")
    before = untouched(top)

    ran = fix(sage, top / "app", "--branch", "sage/repair", "--expect-output", "7.0 4")

    assert (ran.code, ran.json["branch"]) == (0, "sage/repair")
    assert not (tmp_path / "ran").exists()
    assert untouched(top).keys() - before.keys() == {".git/refs/heads/sage/repair"}
    assert before.items() <= untouched(top).items()
    assert "notes.txt" in ran.json["warnings"][0]
    changes = git(top, "log", "--reverse", "--format=", "--name-only", "main..sage/repair")
    assert changes.split() == ["app/main.py", "app/tools.py"]
    message = " ".join(git(top, "log", "-1", "--format=%B", "sage/repair").split())
    for part in ("tools.py", "missing import", "assurance: tested", ran.id):
        assert part in message
    assert git(top, "show", "sage/repair:other.txt") == "a"
    assert git(top, "show", "sage/repair:app/tools.py").startswith("import operator")


@pytest.mark.parametrize(
    ("prepare", "flags", "words"),
    [
        (lambda top: write(top, {"main.py": "print(2)"}), [], "main.py would differ from what is tested"),
        (lambda top: (top / "data.txt").unlink(), [], "data.txt would differ"),
        (lambda top: (top / "main.py").chmod(0o755), [], "main.py would differ"),
        (lambda top: (top / "data.txt").unlink() or (top / "data.txt").symlink_to("main.py"), [], "data.txt would"),
        (lambda top: git(top, "branch", "repair/one"), [], "there is a branch repair/one already"),
        (lambda top: (top / ".git").rename(top / ".old"), [], "needs a git work tree"),
        (lambda top: None, ["--branch", "a..b"], "does not allow a branch named"),
        (lambda top: None, ["--branch", ""], "does not allow a branch named"),
        (lambda top: None, ["--branch", "x", "--apply"], "either --apply or --branch"),
    ],
)
def test_what_would_make_the_branch_untrue_is_refused_before_anything_runs(sage, prepare, flags, words):
    top = committed("r", ONE_FAULT | {"data.txt": "a"})
    prepare(top)
    ran = fix(sage, top, *flags)
    assert (ran.code, ran.id) == (2, "")
    assert words in ran.err


def test_a_project_that_needs_an_untracked_file_gets_no_branch(sage):
    top = committed("r", {"main.py": "print(math.sqrt(int(open('n.txt').read())))\n"})
    write(top, {"n.txt": "49"})
    ran = fix(sage, top)
    assert (ran.code, "branch" in ran.json, git(top, "branch", "--list", "repair")) == (1, False, "")


def test_an_empty_folder_is_no_more_in_the_run_than_on_the_branch(sage):
    top = committed("r", {"main.py": "import os\nprint(math.pi, os.path.isdir('out'))\n"})
    (top / "out").mkdir()
    ran = fix(sage, top, "--branch", "repair", "--expect-output", "False")
    assert ran.code == 0
    assert ran.json["warnings"][0].endswith("from the branch: out/.")


def test_line_ends_and_modes_are_stored_as_git_would(sage):
    top = write("r", {"main.py": b"x = 49\r\nprint(math.sqrt(x))\r\n", ".gitattributes": "* text=auto\n"})
    (top / "main.py").chmod(0o755)
    committed(top, {})
    assert fix(sage, top).code == 0
    assert git(top, "show", "repair:main.py").endswith("\nx = 49\nprint(math.sqrt(x))\n")
    assert git(top, "ls-tree", "repair", "main.py").startswith("100755")


def test_a_file_behind_a_filter_is_never_committed_as_it_is(sage):
    top = committed("r", ONE_FAULT | {".gitattributes": "*.py filter=secret\n"})
    git(top, "config", "filter.secret.clean", "false")
    ran = fix(sage, top)
    assert (ran.code, git(top, "branch", "--list", "repair")) == (2, "")
    assert "through a filter" in ran.err
    assert "+import math" in sage("export", ran.id, "--format", "patch").out


@pytest.mark.parametrize(("number", "staged", "code"), [("", False, 0), ("81", False, 2), ("81", True, 2)])
def test_a_file_behind_a_filter_is_tested_only_as_it_is_committed(sage, number, staged, code):
    top = committed("r", {"main.py": "print(math.sqrt(int(open('n.txt').read())))\n"})
    for step in ("clean", "smudge"):
        git(top, "config", f"filter.mirror.{step}", "rev")
    committed(top, {"n.txt": "49\n", ".gitattributes": "n.txt filter=mirror\n"})
    if number:
        write(top, {"n.txt": f"{number}\n"})
    if staged:
        git(top, "add", "n.txt")
    assert (fix(sage, top).code, bool(git(top, "branch", "--list", "repair"))) == (code, code == 0)


def test_an_uncommitted_edit_in_a_submodule_is_refused(sage):
    committed("r/lib", {"rates.py": "RATE = 1\n"})
    top = committed("r", ONE_FAULT)
    assert fix(sage, top, "--branch", "clean").code == 0
    write(top, {"lib/rates.py": "RATE = 2\n"})
    assert fix(sage, top).code == 2


def test_no_text_of_a_programs_or_a_models_is_in_a_commit_message(sage, endpoint, monkeypatch):
    monkeypatch.setenv("SAGE_MODEL", "@canary/model")
    top = committed("r", {"main.py": "print({'canary [skip ci]': 'canary #3'}['canary fixes #12'])\n"})
    edits = edit("['canary fixes #12']", "['canary [skip ci]']"), edit("", "x = 1\n", "canary.py", "create")
    endpoint.script(feedback=repair(*edits, cause="canary\n\nCo-authored-by: @canary"))
    assert sage("fix", top, "--branch", "repair", "--expect-output", "canary #3").code == 0
    assert "canary" not in git(top, "log", "--format=%B", "main..repair")


def test_a_result_that_was_read_can_be_put_on_a_branch_while_the_commit_is_what_was_tested(sage):
    top = committed("r", ONE_FAULT | {"data.txt": "a"})
    run = fix(sage, top, "--expect-output", "7.0").id
    assert sage("resume", run, "--branch", "later", "--json").json["branch"] == "later"
    assert git(top, "show", "later:main.py").startswith("import math")
    committed(top, {"data.txt": "b"})
    again = sage("resume", run, "--branch", "stale")
    assert again.code == 2
    assert "data.txt is not as this run found it" in again.err


def test_a_commit_counts_the_tests_that_the_report_lists_as_passed(sage, endpoint):
    top = committed("r", {"main.py": "print('debug', 1)\n"})
    tests = "def test_two(run):\n    assert '2' in run().stdout\n\n"
    tests += "def test_quiet(run):\n    assert 'debug' not in run().stdout\n"
    endpoint.script(planner=plan(), tester=code({"tests/test_two.py": tests}), coder=code("print(2)\n"))
    assert sage("change", top, "Print only 2", "--branch", "two", "--expect-output", "2").code == 0
    assert "2 more tests passed" in " ".join(git(top, "log", "--format=%B", "main..two").split())
