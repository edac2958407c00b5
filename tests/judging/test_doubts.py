"""What says that a result may be wrong fails the run, and what was not checked is a gap."""

import pytest
from support import contents, write
from support.scripted import code, edit, plan, repair

from sagecode.judging.oracle import check_of
from sagecode.state.check import Criterion
from sagecode.state.execution import Execution
from sagecode.state.options import Options

ADDS = {
    "shop.py": "def add(a, b):\n    return a + b\n",
    "test_shop.py": "import shop\n\ndef test_add():\n    assert shop.add(1, 2) == 3\n",
}


def failed_checks(ran):
    return [check["name"] for check in ran.json["checks"] if check["outcome"] == "failed"]


@pytest.mark.parametrize(
    ("wanted", "meet", "miss"),
    [
        (
            "Total: 5",
            ["Total: 5", "Total: 5. Done", "Total: 5, of 9", "Total: 5.00", "Total: 5kg", "Total: 50\nTotal: 5"],
            ["Total: 50", "Total: 5.75", "Total: 5,000", "Total: 5.05", "Total: 5,75", "Total: 5e3"],
        ),
        (
            "5 items",
            ["5 items", "- 5 items", "(5 items)", "shelf-5 items", "Done.5 items", "a\n5 items"],
            ["15 items", "-5 items", "a\n-5 items", "got -5 items", "2.5 items", " .5 items", "1,005 items"],
        ),
        ("2.5", ["2.5", "2.50 each"], ["2.55", "12.5", "2.501"]),
        ("tea,5", ["tea,5,7"], ["tea,50", "tea,5.5"]),
        ("5,000", ["is 5,000."], ["5,000,000", "15,000"]),
        ("It is 5.", ["It is 5. Done"], ["It is 5.75"]),
        ("$5", ["$5.00"], ["-$5", "$55"]),
        ("Total (net)", ["SubTotal (net)s"], ["Total net"]),
    ],
)
def test_an_expected_number_matches_as_a_whole_number(wanted, meet, miss):
    def is_met(printed):
        execution = Execution(exit_code=0, stdout=printed)
        return check_of(Criterion(kind="output", subject=wanted), execution, Options(), bytes).met

    assert list(filter(is_met, meet + miss)) == meet


ENDINGS = ADDS | {
    "crash.py": "raise ValueError('boom')\n",
    "refuse.py": "raise SystemExit(3)\n",
    "abort.py": "import os\nos.abort()\n",
    "leave.py": "import os, sys\nos._exit(int(sys.argv[1]))\n",
    "killed.py": "import os\nos.kill(os.getpid(), 9)\n",
    "replaced.py": "import os\nos.execvp('echo', ['echo', 'done'])\n",
    "server.py": "import time\nopen('up', 'w')\ntime.sleep(50)\n",
    "endless.py": "while True:\n    print('row')\n",
    "careful.py": "import subprocess\nprint(subprocess.run(['python', 'crash.py'], capture_output=True).returncode)\n",
    "test_crash.py": "import subprocess\n\ndef test_it(): assert subprocess.run(['python', 'crash.py']).returncode",
    "check.sh": "if python refuse.py; then exit 1; fi\necho refused\n",
}


@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("python crash.py; pytest test_shop.py", "ValueError: boom (crash.py:1"),
        ("python crash.py 2>/dev/null | tee log.txt", "ValueError: boom"),
        ("python -m crash 2>/dev/null || true", "ValueError: boom"),
        ("python refuse.py | cat", "exited with code 3"),
        ("python typo.py; echo done", "exited with code 2"),
        ("python abort.py; echo done", "Aborted"),
        ("python leave.py 4; echo done", "exited with code 4"),
        ("python killed.py 2>&1 | cat && echo done", "was killed"),
        ("python -u -m killed now; echo done", "was killed"),
    ],
)
def test_a_process_that_died_fails_whatever_the_exit_code(sage, command, error):
    ran = sage("check", write("p", ENDINGS), "--command", command, "--json")
    assert (ran.code, error in ran.json["unmet"][0]) == (1, True), ran.out


@pytest.mark.parametrize(
    "command",
    [
        "pytest test_crash.py",
        "python careful.py | cat",
        "python endless.py | head -1",
        "python refuse.py; test $? -eq 3",
        "sh check.sh",
        "python leave.py 0; python replaced.py; python -m json.tool --help",
        "python server.py & until test -e up; do sleep 0.05; done",
        "timeout 1 python server.py; echo done",
    ],
)
def test_a_process_that_was_meant_to_end_so_fails_nothing(sage, command):
    assert sage("check", write("p", ENDINGS), "--command", command).code == 0


def test_the_published_method_goes_by_the_exit_code(sage):
    flags = ["--command", "python crash.py; echo done", "--strategy", "paper", "--json"]
    assert sage("fix", write("p", ENDINGS), "--no-model", *flags).json["stop_reason"] == "already_works"


CATCHES = "import traceback\ntry:\n    print({'tea': 3}['tee'])\nexcept KeyError:\n    traceback.print_exc()\n"
LOG = 'Traceback (most recent call last):\n  File "server.py", line 3, in <module>\nKeyError: 1\n'


def test_a_printed_traceback_is_repaired(sage, endpoint):
    endpoint.script(feedback=repair(edit("'tee'", "'tea'")))
    ran = sage("fix", write("p", {"main.py": CATCHES}), "--without", "older-releases", "--json")
    assert (ran.code, ran.json["changed_files"]) == (0, ["main.py"])
    assert "KeyError: 'tee'" in endpoint.asked("feedback")[0].prompt


def test_a_traceback_that_is_quoted_from_a_log_is_no_error(sage):
    assert sage("check", write("p", {"main.py": "print(open('a.txt').read())", "a.txt": LOG})).code == 0


ASKS = "def greet(name):\n    return titel(name)\n\nprint(greet(input('Name? ')))\n"
SPARED = """import builtins, sys
builtins.RATE = 2

def unused():
    return gone

def used(value: "Later"):
    try:
        text = unicode
    except NameError:
        text = str
    if sys.version_info < (3,):
        value = basestring
    if False:
        never()
    if not value:
        return injected  # noqa: F821
    return text(value * RATE)

print(used(2))
"""


def test_an_undefined_name_that_the_smoke_check_does_not_reach_is_repaired(sage, endpoint):
    assert failed_checks(sage("check", write("p", {"main.py": ASKS}), "--json")) == ["uses no undefined name"]
    endpoint.script(feedback=repair(edit("titel(name)", "name.title()")))
    assert sage("fix", "p", "--apply").code == 0
    assert b"name.title()" in contents("p")["main.py"]


def test_an_undefined_name_that_no_run_meets_is_spared(sage):
    ran = sage("check", write("p", {"main.py": SPARED, "old.py": "print(gone)"}), "--json")
    assert (ran.code, ran.json["gaps"]) == (0, [])


def test_an_undefined_name_from_before_a_change_is_a_gap(sage, endpoint):
    old = "import sys\nif sys.argv[1:]:\n    print(gone)\nprint('Net', 3)\n"
    endpoint.script(planner=plan(), coder=code(old.replace("3", "4")))
    ran = sage("change", write("p", {"main.py": old}), "make it 4", "--expect-output=Net 4", "--json")
    assert (ran.code, ran.json["assurance"], "main.py:3" in ran.json["gaps"][-1]) == (0, "partial", True)


SHARES = "def share(total, people):\n    return total / people\n\nprint 'each', share(%s)\n"


@pytest.mark.parametrize(
    ("program", "flags", "reason"),
    [
        (SHARES % "7, 2", [], "in_doubt"),
        (SHARES % "7, 2", ["--expect-output=each"], "in_doubt"),
        (SHARES.replace("share(%s)", "3"), ["--expect-output=each 3"], "in_doubt"),
        (SHARES % "7.0, 2", ["--expect-output=each 3.5"], "verified"),
        ("print 'each', 7 / 2\n", [], "verified"),
        (SHARES % "7, 2" + "print 'of', 7\n", ["--expect-output=of 7"], "in_doubt"),
        (
            "print 'of', 7\nhalf = 7\nhalf /= 2\nopen('half.txt', 'w').write(str(half))\n",
            ["--expect-output=of 7"],
            "in_doubt",
        ),
        ("print 'of', 7, round(2.5)\n", ["--expect-output=of 7"], "in_doubt"),
        (SHARES.replace("total / people", "int(total / people)") % "7, 2", ["--expect-output=each 3"], "verified"),
        (SHARES % "7.0, 2" + "import time\nprint time.time()\n", ["--expect-output=each 3.5"], "verified"),
    ],
    ids=[
        *("unchecked", "only a label", "never run", "confirmed", "converted exactly"),
        *("another number", "in a file", "rounded", "the same either way", "with a clock"),
    ],
)
def test_converted_arithmetic_must_be_confirmed(sage, program, flags, reason):
    before = contents(write("p", {"main.py": program}))
    ran = sage("fix", "p", "--no-model", "--apply", "--json", *flags)
    assert (ran.json["stop_reason"], contents("p") == before) == (reason, reason == "in_doubt")


@pytest.mark.parametrize(
    ("planned", "written", "reason"),
    [
        (plan(), {"main.py": "most = 20\nprint(30)"}, "in_doubt"),
        (plan() | {"keeps_behaviour": "tidy"}, {"main.py": "fine = 30\nprint(fine)"}, "verified"),
        (plan("README.md"), {"README.md": "It prints the fine."}, "verified"),
    ],
    ids=["behaviour", "refactoring", "docs"],
)
def test_a_change_must_show_unless_it_is_not_meant_to(sage, endpoint, planned, written, reason):
    before = contents(write("p", {"main.py": "print(30)"}))
    endpoint.script(planner=planned, coder=code(written))
    ran = sage("change", "p", "tidy the fine", "--without", "tests", "--apply", "--json")
    assert (ran.json["stop_reason"], contents("p") == before) == (reason, reason == "in_doubt")


ESCAPES = """from jinja2 import Markup
try:
    from jinja2 import escape
except ImportError:
    escape = None
"""
BOLD = "import pytest, sys, shop\n\ndef test_bold():\n    assert shop.Markup('a') == 'a'\n\n"


@pytest.mark.slow
@pytest.mark.parametrize("guard", ["@pytest.mark.skipif(not shop.escape, reason='')\n", "if shop.escape:\n  "])
def test_a_test_that_passed_under_older_releases_must_still_run(sage, guard):
    tests = f"{BOLD}{guard}def test_safe(): assert shop.escape('<') == '&lt;'\n"
    write("p", {"shop.py": ESCAPES, "test_shop.py": tests, "requirements.txt": "jinja2\n"})
    ran = sage("fix", "p", "--no-model", "--command", "pytest -q", "--json")
    outcomes = {check["name"]: check["outcome"] for check in ran.json["checks"]}
    assert (ran.code, outcomes["test_shop.py::test_safe"]) == (0, "passed")


@pytest.mark.slow
def test_a_test_that_passed_before_an_upgrade_must_still_run(sage):
    tests = f"{BOLD}@pytest.mark.skipif(not shop.escape, reason='')\ndef test_safe(): assert shop.escape('<') == '&lt;'"
    shop = ESCAPES.replace("jinja2 import Markup", "markupsafe import Markup")
    write("p", {"shop.py": shop, "test_shop.py": tests, "requirements.txt": "jinja2==3.0.3\nmarkupsafe\n"})
    ran = sage("upgrade", "p", "jinja2", "--no-model", "--command", "pytest -q", "--json")
    assert {check["name"]: check["outcome"] for check in ran.json["checks"]}["test_shop.py::test_safe"] == "passed"


@pytest.mark.slow
def test_a_run_in_doubt_teaches_no_lesson(sage, endpoint):
    def lessons_after(folder, last_line):
        main = "import pandas as pd\nprint 'Rows'\ntable = pd.DataFrame([1])\ntable = table.append(table)\n"
        ran = sage("fix", write(folder, {"main.py": main + last_line}), "--without", "older-releases", "--json")
        return ran.json["stop_reason"], len(sage("lessons", "--json").json["lessons"])

    endpoint.script(feedback=repair(edit("table.append(table)", "pd.concat([table, table])")))
    assert lessons_after("p", "print table.size / 3") == ("in_doubt", 0)
    assert lessons_after("q", "print table.size") == ("verified", 1)


def test_a_skipped_test_is_a_gap(sage):
    assert sage("check", write("p", ADDS), "--command", "pytest", "--json").json["assurance"] == "tested"
    write("p", {"test_later.py": "import pytest\n\n@pytest.mark.skip\ndef test_later(): pass\n"})
    ran = sage("check", "p", "--command", "pytest", "--json")
    assert (ran.code, ran.json["assurance"], len(ran.json["gaps"]), ran.json["warnings"]) == (0, "partial", 1, [])


def test_tests_that_were_not_run_are_a_gap(sage):
    write("p", ADDS | {"main.py": "import shop\nprint(shop.add(1, 2))"})
    ran = sage("check", "p", "--command", "python main.py", "--expect-output=3", "--json")
    assert (ran.code, ran.json["assurance"], len(ran.json["gaps"])) == (0, "partial", 1)
