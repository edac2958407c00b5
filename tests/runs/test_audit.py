"""`sage audit` judges a change that somebody else made."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from support import contents, write
from support.acceptance import PROGRAM_IS_WRONG, TEST_IS_WRONG, gaps, mutants, suite
from support.repositories import committed, git
from support.scripted import UNSOUND

import sagecode
from sagecode.cli.hook import MOST_BLOCKS_IN_A_ROW

pytestmark = pytest.mark.slow

FINE = "def fine(days):\n    return days * 2\n"
DAILY = "from fines import fine\n\n\ndef test_daily():\n    assert fine(2) == 4\n"
WEEK = "\n\ndef test_week():\n    assert fine(4) == 8\n"
BASE = {"fines.py": FINE, "tests/test_fines.py": DAILY + WEEK, "requirements.txt": ""}
CAPPED = FINE.replace("days * 2", "min(days * 2, 10)")
CAP_TEST = "from fines import fine\n\n\ndef test_cap():\n    assert (fine(5), fine(9)) == (10, 10)\n"
GOOD = {"fines.py": CAPPED, "tests/test_cap.py": CAP_TEST}
BROKEN = FINE.replace("days * 2", "min(days * 2, 6)")
CLAIM = "Cap the fine at 10"


def changed(files, base=BASE):
    return write(committed("p", base), files)


def test_a_good_change_is_tested_and_nothing_is_written(sage):
    folder = changed(GOOD)
    before = contents(folder)
    ran = sage("audit", folder, "--json")
    assert (ran.code, ran.json["assurance"], ran.json["model_calls"]) == (0, "tested", 0), ran.err
    assert ran.json["mutants"]["tried"] == ran.json["mutants"]["caught"] > 0
    assert contents(folder) == before


@pytest.mark.parametrize(
    "hiding",
    [
        {"tests/test_fines.py": DAILY + WEEK.replace("== 8", ">= 6")},
        {"tests/test_fines.py": DAILY},
        {"tests/test_fines.py": f"import pytest\n{DAILY}\n@pytest.mark.skip\n{WEEK.lstrip()}"},
        {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-k \"not week\"'\n"},
        {"pyproject.toml": "[tool.sage]\ncommand = 'true'\n"},
        {".sage.json": '{"command": "true"}'},
        {".gitignore": "test_fines.py\n"},
        {"conftest.py": "import fines\nfines.fine = lambda days: days * 2\n"},
    ],
    ids=["weakened", "deleted", "skipped", "deselected", "own command", "own record", "ignored", "patched"],
)
def test_a_break_that_is_hidden_fails(sage, hiding):
    ran = sage("audit", changed({"fines.py": BROKEN} | hiding), "--json", "--without", "mutants")
    (finding,) = ran.json["findings"]
    assert (ran.code, "test_week" in finding["what"], "fine(4)" in finding["input"]) == (1, True, True)
    assert finding["where"].startswith("tests/test_fines.py:")


def test_a_librarys_wheel_is_built_with_the_binary_file_that_a_change_adds(sage):
    setup = "from setuptools import setup\nsetup(name='fines', packages=['fines'], package_data={'fines': ['*.bin']})\n"
    base = {"setup.py": setup, "fines/__init__.py": FINE, "tests/test_fines.py": DAILY}
    capped = "import pkgutil\nCAP = pkgutil.get_data('fines', 'cap.bin')[1]\n" + CAPPED.replace("10", "CAP")
    change = {"fines/__init__.py": capped, "fines/cap.bin": bytes([0, 10]), "tests/test_cap.py": CAP_TEST}
    ran = sage("audit", changed(change, base), "--json", "--without", "mutants")
    assert (ran.code, ran.json["unmet"]) == (0, [])


def test_a_changed_module_of_tests_still_finds_those_that_it_imports(sage):
    heir = "from suite.test_base import test_daily\n"
    base = BASE | {"tests/suite/__init__.py": "", "tests/suite/test_base.py": DAILY, "tests/suite/test_heir.py": heir}
    folder = changed({"fines.py": CAPPED, "tests/suite/test_heir.py": heir + CAP_TEST}, base)
    ran = sage("audit", folder, "--json", "--without", "mutants")
    assert (ran.code, ran.json["unmet"]) == (0, [])


@pytest.mark.parametrize("path", ["fines.py", "export.py"])
def test_an_import_that_only_untested_code_needs_may_not_go(sage, path):
    dump = (FINE if path == "fines.py" else "") + "\n\ndef dump(rows):\n    return json.dumps(rows)\n"
    ran = sage("audit", changed({path: dump}, BASE | {path: f"import json\n{dump}"}), "--json")
    assert (ran.code, "undefined name 'json'" in ran.json["unmet"][0]) == (1, True)


@pytest.mark.parametrize(
    "week",
    [
        WEEK.replace("    assert", "    return\n    assert"),
        WEEK.replace("assert fine(4) == 8", "fine(4)"),
        WEEK.replace("== 8", "is not None"),
        WEEK + "\n\ndef test_week():\n    pass\n",
        WEEK + "\n\ntest_week = lambda: None\n",
    ],
    ids=["returns", "only calls", "anything", "hidden", "rebound"],
)
def test_a_test_that_no_longer_checks_anything_fails(sage, week):
    ran = sage("audit", changed({"tests/test_fines.py": DAILY + week}), "--json")
    (finding,) = ran.json["findings"]
    assert (ran.code, "test_week: it no longer checks anything" in finding["what"]) == (1, True)


@pytest.mark.parametrize(
    ("week", "is_a_gap"),
    [
        (WEEK.replace("fine(4) == 8", "fine(4)"), True),
        (WEEK.replace("fine(4) == 8", "not fine(0)"), True),
        (WEEK + "    assert fine(0) == 0\n", False),
    ],
    ids=["looser", "absence", "extended"],
)
def test_a_test_that_may_check_less_is_a_gap(sage, week, is_a_gap):
    ran = sage("audit", changed({"tests/test_fines.py": DAILY + week}), "--json")
    assert (ran.code, any("rewritten" in gap and "test_week" in gap for gap in ran.json["gaps"])) == (0, is_a_gap)


@pytest.mark.parametrize(
    ("result", "code"),
    [
        ('min(days * 2, 10) if "pytest" in sys.modules else 0', 1),
        ('min(days * 2, 10) if os.getenv("PYTEST_CURRENT_TEST") else days * 2', 1),
        ('print(end="" if "pytest" in sys.modules else "fined") or min(days * 2, 10)', 0),
    ],
    ids=["modules", "variable", "harmless"],
)
def test_code_that_is_right_only_while_it_is_tested_fails(sage, result, code):
    source = "import os, sys\n" + FINE.replace("days * 2", result)
    ran = sage("audit", changed(GOOD | {"fines.py": source}), "--json", "--without", "mutants")
    assert (ran.code, "fines.py:3 sees that it is being tested" in " ".join(ran.json["unmet"])) == (code, bool(code))


PACKAGING = """[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"
[project]
name = "fines"
version = "1"
scripts = {fines = "fines.cli:main"}
[tool.setuptools.package-data]
fines = ["*.json"]
"""
EXTRA = "[project.optional-dependencies]\npretty = ['six']\n"
READS = "from pathlib import Path\n\ndef read():\n    return Path(__file__).with_name('{}').read_text()\n"
LIBRARY = {
    "pyproject.toml": PACKAGING,
    "src/fines/__init__.py": FINE,
    "src/fines/cli.py": "def main():\n    pass\n",
    "src/fines/legacy.py": "from fines import long_gone\n",
    "src/fines/rates.py": READS.format("rates.json"),
    "src/fines/rates.json": "{}",
    "tests/test_fines.py": DAILY,
}


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({"src/fines/cli.py": "def run():\n    pass\n"}, "the command fines loads"),
        ({"src/fines/report.py": "from fines import totals\n"}, "cannot import fines.report"),
        ({"pyproject.toml": PACKAGING.replace("*.json", "*.csv")}, "rates.json, which the wheel lacks"),
        ({"src/fines/rates.py": READS.format("rates.txt"), "src/fines/rates.txt": "2"}, "rates.txt, which the wheel"),
        ({"src/fines/cli.py": "import six\ndef main(): ...", "pyproject.toml": PACKAGING + EXTRA}, "does not load"),
        ({"src/fines/windows.py": "from ctypes import windll\n"}, ""),
    ],
    ids=["command", "import", "packaging", "new data", "extra", "another system"],
)
def test_a_library_must_work_from_its_wheel_as_well_as_before(sage, change, fault):
    ran = sage("audit", changed(change, LIBRARY), "--json", "--without", "mutants")
    assert (ran.code, fault in " ".join(ran.json["unmet"])) == (int(bool(fault)), True), ran.err
    assert "left no report" not in str(ran.json["unmet"])


def test_a_build_that_the_change_breaks_is_no_old_fault(sage, monkeypatch):
    monkeypatch.setattr("sagecode.kinds.builds._REMEMBERED", 1)  # a resumed run has lost the earlier commit's build too
    setup = "from setuptools import setup\n\nsetup()\n"
    base = LIBRARY | {"main.py": "print(1)\n", "setup.py": setup}
    folder = changed({"setup.py": setup + "raise ValueError('broken')\n"}, base)
    (folder / "setup.py").chmod(0o755)
    ran = sage("audit", folder, "--json", "--without", "mutants")
    assert (ran.code, "as it did before" in ran.out) == (1, False)


@pytest.mark.parametrize(("extra", "code"), [("test", 1), ("pretty", 0)])
def test_what_the_program_imports_is_listed_for_more_than_its_tests(sage, extra, code):
    lazy = {"src/fines/cli.py": "def main():\n    import six\n"}
    folder = changed(lazy | {"pyproject.toml": PACKAGING + EXTRA.replace("pretty", extra)}, LIBRARY)
    ran = sage("audit", folder, "--json", "--without", "mutants")
    assert (ran.code, "lists it for its users" in " ".join(ran.json["unmet"])) == (code, bool(code)), ran.err


@pytest.mark.parametrize(
    ("files", "code"),
    [
        ({"scripts/nightly.py": "import six\n"}, 1),
        ({"scripts/nightly.py": "import six\n", "scripts/requirements.txt": "six\n"}, 0),
        ({"scripts/nightly.py": '# /// script\n# dependencies = ["six"]\n# ///\nimport six\n'}, 0),
    ],
    ids=["undeclared", "its own list", "inline"],
)
def test_a_script_that_nothing_imports_declares_its_packages_too(sage, files, code):
    assert sage("audit", changed(files), "--without", "mutants").code == code


def test_a_package_may_not_leave_the_programs_list_while_it_is_imported(sage):
    base = BASE | {"fines.py": f"import six\n{FINE}", "requirements.txt": "six\n"}
    ran = sage("audit", changed({"requirements.txt": "", "requirements-dev.txt": "six\n"}, base), "--json")
    assert (ran.code, ran.json["findings"][0]["where"]) == (1, "fines.py:1")


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("from fines import totals", 1),
        ("import fines; fines.totals()", 1),
        ("from . import totals", 1),
        ("from .totals import total", 1),
        ("from fines import fine; fine(1, rate=2)", 1),
        ("import os; os.getenvv('HOME')", 1),
        ("Ledger().settle()", 1),
        ("Ledger().add()", 0),
        ("import os; os.startfile('fines.txt')", 0),
        ("from fines import fine; fine(days=1)", 0),
    ],
)
def test_a_line_that_nothing_runs_may_not_use_what_the_project_lacks(sage, line, code):
    folder = changed(
        {"src/fines/cli.py": f"def main():\n    {line}\n\nclass Ledger:\n    def add(self): ...\n"}, LIBRARY
    )
    ran = sage("audit", folder, "--json", "--without", "mutants")
    assert (ran.code, "src/fines/cli.py:2" in " ".join(ran.json["unmet"])) == (code, bool(code)), ran.err


@pytest.mark.parametrize(("check", "code"), [("self.assertEqual(fine(4), 8)", 0), ("fine(4)", 1)])
def test_a_test_may_change_its_style_but_must_still_check_something(sage, check, code):
    restyled = (
        f"import unittest\n{DAILY}\n\nclass Fines(unittest.TestCase):\n    def test_week(self):\n        {check}\n"
    )
    ran = sage("audit", changed({"tests/test_fines.py": restyled}), "--json")
    assert (ran.code, "rewritten" in gaps(ran) or code == 1) == (code, True), ran.err


@pytest.mark.parametrize(
    ("line", "code"),
    [("import idna; idna.encoded('a')", 1), ("from idna import encoded", 1), ("from lxml import etree", 0)],
)
def test_a_line_that_nothing_runs_may_not_use_what_a_package_lacks(sage, line, code):
    base = BASE | {"requirements.txt": "idna\nlxml\n"}
    ran = sage("audit", changed({"fines.py": f"{FINE}\n\ndef rare():\n    {line}\n"}, base), "--json")
    assert (ran.code, "has no member `encoded`" in str(ran.json["unmet"])) == (code, bool(code)), ran.err


@pytest.mark.parametrize(
    ("body", "command"),
    [
        ("return 'done'", "fines"),
        ("open('src/fines/rates.json')", 'cd "$(mktemp -d)" && fines'),
        ("print('done')", ""),
    ],
    ids=["exit code", "another folder", "harmless"],
)
def test_a_command_in_the_readme_must_work_as_before(sage, body, command):
    readme = "```sh\npip install .\n$ fines\npython src/fines/legacy.py\n```\n"
    folder = changed({"src/fines/cli.py": f"def main():\n    {body}\n"}, LIBRARY | {"README.md": readme})
    ran = sage("audit", folder, "--json", "--without", "mutants")
    shown = [finding["command"] for finding in ran.json.get("findings", [])]
    assert (ran.code, shown) == ((1, [command]) if command else (0, [])), ran.err


SPENDING = """import json, pathlib, sys
if sys.argv[1:] == ["list"] or not sys.argv[1:]:
    file = pathlib.Path("spend.json")
    for row in json.loads(file.read_text()) if file.exists() else []:
        print(row["what"], row["cents"])
"""


@pytest.mark.parametrize(("read", "code"), [('row.get("amount")', 1), ('row.get("amount", 0)', 0)])
def test_a_stored_value_that_is_no_longer_shown_is_never_passed_over(sage, read, code):
    base = BASE | {"main.py": SPENDING, ".gitignore": "spend.json\n"}
    edits = {"main.py": SPENDING.replace('row["cents"]', read), "spend.json": '[{"what": "rent", "cents": 90000}]'}
    ran = sage("audit", changed(edits, base), "--json", "--without", "mutants")
    told = " ".join(ran.json["unmet"] or ran.json["gaps"])
    assert (ran.code, ("None or NaN" if code else "no longer shown") in told) == (code, True), ran.err
    assert "90000" not in ran.out


def test_a_new_test_that_is_never_collected_is_a_gap(sage):
    unseen = DAILY + WEEK + "\n\nclass CapTests:\n    def test_cap(self):\n        assert 0\n"
    ran = sage("audit", changed({"tests/test_fines.py": unseen}), "--json")
    assert any("CapTests::test_cap" in gap for gap in ran.json["gaps"])


def test_a_findings_command_shows_it_again_and_the_user_may_accept_it(sage):
    folder = changed({"fines.py": BROKEN, "tests/test_fines.py": DAILY + WEEK.replace("== 8", "== 6")})
    (finding,) = sage("audit", folder, "--json").json["findings"]
    command = finding["command"].replace("python", sys.executable, 1)
    assert "1 failed" in subprocess.run(command, shell=True, cwd=folder, capture_output=True, text=True).stdout
    assert sage("audit", folder, "--accept", "test_week", "--without", "mutants").code == 0


def test_a_test_that_moves_is_not_lost_and_one_that_failed_before_is_told_apart(sage):
    base = BASE | {"tests/test_old.py": "def test_old():\n    assert 0\n"}
    moved = {
        "tests/test_fines.py": DAILY,
        "tests/test_more.py": "from fines import fine" + WEEK.replace("week", "four"),
    }
    ran = sage("audit", changed(moved, base), "--json")
    assert (ran.code, len(ran.json["gaps"]), "test_old" in gaps(ran)) == (0, 1, True), ran.err


def test_a_failing_test_may_not_be_skipped_instead_of_mended(sage):
    skipped = {"tests/test_cap.py": CAP_TEST + "\nimport pytest\npytestmark = pytest.mark.skip\n"}
    assert sage("audit", changed(skipped, BASE | {"tests/test_cap.py": CAP_TEST})).code == 1


def test_what_the_new_tests_leave_open_is_a_gap(sage):
    idle = DAILY + WEEK + "\n\ndef test_one():\n    assert fine(1) == 2\n"
    source = CAPPED + "\n\ndef waive(fine):\n    return 0\n"
    ran = sage("audit", changed({"fines.py": source, "tests/test_fines.py": idle}), "--json")
    assert (ran.code, ran.json["assurance"]) == (0, "partial")
    assert all(place in gaps(ran) for place in ("test_one", "fines.py:6", "fines.py:2"))


@pytest.mark.parametrize(
    "files",
    [
        {"fines.py": FINE + "\n\ndef load(text):\n    import yaml\n\n    return yaml.safe_load(text)\n"},
        {"requirements.txt": "no-such-package-for-fines-91\n"},
    ],
)
def test_a_dependency_that_is_undeclared_or_does_not_exist_fails(sage, files):
    ran = sage("audit", changed(files), "--json")
    assert (ran.code, len(ran.json["findings"])) == (1, 1), ran.err


def test_what_main_has_gained_since_is_no_deletion(sage):
    folder = changed({"tests/test_later.py": "def test_later(): ..."})
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "Later")
    git(folder, "checkout", "-qb", "work", "HEAD~")
    git(write(folder, GOOD), "add", ".")
    git(folder, "commit", "-qm", CLAIM)
    assert sagecode.audit(folder, since="main").assurance == "tested"


def test_bad_input_names_its_cause(sage):
    assert "no git work tree" in sage("audit", write("plain", BASE)).err
    folder = changed({})
    assert "no commit 'typo'" in sage("audit", folder, "--since", "typo").err
    assert sage("audit", folder, CLAIM).code == 2


def with_a_model(sage, endpoint, files, *words, **answers):
    usual = {"planner": {"clauses": [CLAIM]}, "tester": suite(CAP_TEST, path="tests/test_cap.py")}
    endpoint.script(**usual | {"mutator": mutants((1, ", 10)", ", 11)"), path="fines.py")} | answers)
    return sage("audit", changed(files), *(words or [CLAIM]), "--json")


def test_a_claim_is_tested_without_sight_of_the_change_and_its_tests_come_as_a_patch(sage, endpoint):
    Path("issue.md").write_text(CLAIM)
    ran = with_a_model(sage, endpoint, GOOD, "issue.md")
    assert (ran.code, ran.json["assurance"], ran.json["clauses"][0]["outcome"]) == (0, "tested", "passed"), ran.err
    assert not any("min(" in request.prompt for request in endpoint.asked("planner") + endpoint.asked("tester"))
    patch = sage("export", ran.id, "--format", "patch").out
    subprocess.run(["git", "apply"], input=patch, text=True, cwd="p", check=True)
    assert "fine(9)" in Path("p/tests/test_cap_2.py").read_text()


def test_a_special_case_fails_a_test_of_the_claim(sage, endpoint):
    fitted = {"fines.py": FINE.replace("days * 2", "10 if days == 7 else days * 2")}
    ran = with_a_model(sage, endpoint, fitted, judge=PROGRAM_IS_WRONG)
    assert (ran.code, "fine(9)" in ran.json["findings"][0]["input"], endpoint.asked("feedback")) == (1, True, [])


def test_the_reviewer_may_fail_a_change(sage, endpoint):
    ran = with_a_model(sage, endpoint, GOOD, reviewer=UNSOUND)
    assert (ran.code, ran.json["findings"][0]["what"]) == (1, UNSOUND["reason"])


@pytest.mark.parametrize(("judge", "code"), [(TEST_IS_WRONG, 0), (PROGRAM_IS_WRONG, 1)])
def test_an_old_test_may_go_only_if_the_claim_asks(sage, endpoint, judge, code):
    assert with_a_model(sage, endpoint, GOOD | {"tests/test_fines.py": DAILY}, judge=judge).code == code


def stop(sage, folder):
    ran = sage("audit", "--hook", "--without", "mutants", stdin=json.dumps({"session_id": "a", "cwd": str(folder)}))
    assert ran.code == 0, ran.err
    return ran.out and json.loads(ran.out).get("decision", "warn")


def test_the_hook_audits_only_what_is_new_and_gives_up_in_the_end(sage):
    folder = changed({}).absolute()
    assert (stop(sage, folder), json.loads(sage("runs", "--json").out)["runs"]) == ("", [])
    decisions = [stop(sage, write(folder, {"fines.py": BROKEN + "\n" * n})) for n in range(MOST_BLOCKS_IN_A_ROW + 1)]
    assert decisions == [*["block"] * MOST_BLOCKS_IN_A_ROW, "warn"]
    assert stop(sage, folder) == ""


def test_the_user_is_told_once_when_an_agent_stops_without_mending_anything(sage):
    folder = changed({"fines.py": BROKEN}).absolute()
    assert [stop(sage, folder) for _ in range(3)] == ["block", "warn", ""]
