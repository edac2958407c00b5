"""What the model is shown of a large project, and how it edits a long file."""

import json
from pathlib import Path

import pytest
from support import write
from support.scripted import code, edit, plan, repair

from sagecode.tools.libraries import Libraries

FILLER = [f"def step_{n}(value):\n    result = value + {n}\n    return result * 2\n\n\n" for n in range(720)]
FINES = "MAX_FINE = 10\n\n\ndef fine(days):\n    return min(_daily(days), MAX_FINE)\n\n\n"
DAILY = "def _daily(days):\n    return days * 2\n\n\n"
LONG = "".join([*FILLER[:300], FINES, *FILLER[300:500], DAILY, *FILLER[500:]])
MAIN = "import loans\nprint('Fine', loans.fine(30))\n"


def block(find, replace):
    return f"loans.py\n```\n<<<<<<< SEARCH\n{find}\n=======\n{replace}\n>>>>>>> REPLACE\n```"


@pytest.mark.slow
def test_a_failed_assertion_shows_the_test_and_what_the_project_is_for(sage, endpoint):
    test = "import loans\n\ndef test_late():\n    assert loans.fine(2) == 6, '\\x1b[31mtoo low\\x1b[0m'\n"
    about = {"AGENTS.md": "Money is in whole euros.", ".sage.json": json.dumps({"goal": "Lend books"})}
    write("p", {"loans.py": LONG, "other/shelf.py": "class Shelf: ...", "test_loans.py": test} | about)
    endpoint.script(feedback=repair(edit("return  days*2", "return days * 3", "loans.py")))
    assert sage("fix", "p", "--command", "pytest -q", "--apply").code == 0
    assert Path("p/loans.py").read_text() == LONG.replace("days * 2", "days * 3")
    (prompt,) = (request.prompt for request in endpoint.asked("feedback"))
    for shown in ("loans.fine(2) == 6", "whole euros", "Lend books", "other/: shelf.py"):
        assert shown in prompt
    assert "\x1b" not in prompt
    assert "Real signature" not in prompt
    assert len(prompt) < 6000


def test_a_librarys_link_to_another_folder_is_not_followed(tmp_path):
    write(tmp_path, {"packages/lib/own.py": "A = 1", "home/private.py": "B = 2"})
    (tmp_path / "packages/lib/file.py").symlink_to(tmp_path / "home/private.py")
    (tmp_path / "packages/lib/folder").symlink_to(tmp_path / "home")
    shelf = Libraries(((tmp_path / "packages").resolve(),))
    assert shelf.under("lib") == ["lib/own.py"]
    assert shelf.under("lib/folder") == []
    assert shelf.text("lib/file.py") == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    "replies",
    [
        [block("MAX_FINE = 10", "MAX_FINE = 20")],
        [block("MAX_FINE = 12", "MAX_FINE = 20"), block("MAX_FINE = 10", "MAX_FINE = 20")],
        [code({"loans.py": "MAX_FINE = 20"}), code({"loans.py": LONG.replace("MAX_FINE = 10", "MAX_FINE = 20")})],
    ],
    ids=["a block", "a wrong block first", "a fragment, then the whole file"],
)
def test_a_small_change_to_a_long_file_needs_little_of_it(sage, endpoint, replies):
    write("p", {"main.py": MAIN, "loans.py": LONG})
    endpoint.script(planner=plan("loans.py"), coder=replies, tester="No tests.")
    assert sage("change", "p", "The maximum fine is now 20", "--expect-output", "Fine 20", "--apply").code == 0
    assert Path("p/loans.py").read_text().rstrip() == LONG.replace("MAX_FINE = 10", "MAX_FINE = 20").rstrip()
    assert len(endpoint.asked("coder")) == len(replies)
    for request in endpoint.seen:
        assert len(request.prompt) < (8000 if request.role == "reviewer" else 6000)


@pytest.mark.slow
def test_a_cause_that_the_model_cannot_repair_does_not_hide_the_next(sage, endpoint):
    tests = "import m\n\ndef test_a():\n    assert m.a()\n\ndef test_b():\n    assert m.b()\n"
    write("p", {"m.py": "def a():\n    return 1 / 0\n\ndef b():\n    return [][0]\n", "test_m.py": tests})
    endpoint.script(feedback=repair())
    sage("fix", "p", "--command", "pytest -q", "--max-iterations", "3")
    first, second = (request.prompt for request in endpoint.seen)
    assert "Failure: 0 of 2 tests pass; ZeroDivisionError" in first
    assert "- 1 test, such as test_b: IndexError" in first
    assert "Failure: 0 of 2 tests pass; IndexError" in second
