"""Failures that come from the way the tests are written, which their tools no longer accept."""

import ast
import re
from typing import Literal

from ..source.imports import own_module_names
from ..source.syntax import nodes
from ..state.attempt import Attempt
from ..state.execution import Crash
from ..state.paths import file_of
from ..workspace.files import ProjectFiles
from ..workspace.suites import belongs_to_the_tests

Form = Literal[
    "unittest's removed names",
    "nose",
    "nose's setup and teardown",
    "yield tests",
    "pytest's removed names",
    "pytest.warns(None)",
    "marks on parameters",
    "[pytest] in setup.cfg",
]

UNITTEST_ALIASES = {
    "assert_": "assertTrue",
    "assertAlmostEquals": "assertAlmostEqual",
    "assertEquals": "assertEqual",
    "assertItemsEqual": "assertCountEqual",
    "assertNotAlmostEquals": "assertNotAlmostEqual",
    "assertNotEquals": "assertNotEqual",
    "assertNotRegexpMatches": "assertNotRegex",
    "assertRaisesRegexp": "assertRaisesRegex",
    "assertRegexpMatches": "assertRegex",
    "failIf": "assertFalse",
    "failIfAlmostEqual": "assertNotAlmostEqual",
    "failIfEqual": "assertNotEqual",
    "failUnless": "assertTrue",
    "failUnlessAlmostEqual": "assertAlmostEqual",
    "failUnlessEqual": "assertEqual",
    "failUnlessRaises": "assertRaises",
}
_GONE_FROM_UNITTEST = {*UNITTEST_ALIASES, "assertDictContainsSubset", "makeSuite", "findTestCases"}
_GONE_FROM_PYTEST = {"yield_fixture", "get_marker", "getfuncargvalue", "funcargnames"}
NOSE_FIXTURES = {"setup": "setup", "setUp": "setup", "teardown": "teardown", "tearDown": "teardown"}


def obsolete_forms(attempt: Attempt, files: ProjectFiles) -> list[Form]:
    """Those that this failure points to."""
    crash = attempt.crash or Crash()
    said = crash.in_full if attempt.crash else attempt.execution.stderr if attempt.execution else ""
    words = set(re.findall(r"\w+", said))
    line = files.line(crash.place.path, crash.place.line) if crash.place else ""
    failed = set(attempt.causes[0].tests) if attempt.causes else set()
    texts = [files.text(path) for path in sorted(set(map(file_of, failed))) if path in files]
    raised_in_nose = any("/nose/" in frame.path and not frame.own for frame in crash.frames[-1:])
    nose_is_broken = (raised_in_nose and crash.exception != "AssertionError") or "No module named 'nose" in said
    refuses_a_keyword = "keyword argument" in said and bool(words & {"message", "msg"}) and "pytest." in line
    signs: dict[Form, bool] = {
        "unittest's removed names": bool(words & _GONE_FROM_UNITTEST),
        "nose": nose_is_broken or (_ignores_nose(attempt) and any("@with_setup" in text for text in texts)),
        "yield tests": "yield" in words and crash.exception not in ("AssertionError", "SyntaxError"),
        "pytest's removed names": bool(words & _GONE_FROM_PYTEST) or refuses_a_keyword,
        "pytest.warns(None)": "warns(None)" in line,
        "marks on parameters": any(map(_marks_a_parameter, texts)),
        "[pytest] in setup.cfg": "[pytest] section in setup.cfg" in said,
        "nose's setup and teardown": _ignores_nose(attempt) and _may_need_a_nose_fixture(crash, failed, files),
    }
    return [form for form, is_seen in signs.items() if is_seen]


def _ignores_nose(attempt: Attempt) -> bool:
    return int(attempt.environment.versions.get("pytest", "0").partition(".")[0]) >= 8


def _may_need_a_nose_fixture(crash: Crash, failed: set[str], files: ProjectFiles) -> bool:
    """A class may inherit it from another file, and then lacks the attributes that it would set."""
    paths = {file_of(test) for test in failed if "::" in test}
    if paths and crash.exception == "AttributeError":
        paths |= {path for path in files.python if belongs_to_the_tests(path, files)}
    return any(nose_fixtures(files.text(path)) for path in paths if path in files)


def nose_fixtures(text: str) -> dict[int, str]:
    """The name that pytest would call each by, by its line. unittest's own `setUp` is not one."""
    if not re.search(r"def (setup|teardown)\(", text, re.IGNORECASE):
        return {}
    found = {}
    for holder in nodes(text):
        if not isinstance(holder, ast.Module | ast.ClassDef):
            continue
        is_class = isinstance(holder, ast.ClassDef)
        bases = [ast.unparse(base) for base in getattr(holder, "bases", []) if ast.unparse(base) != "object"]
        functions = {node.name: node for node in holder.body if isinstance(node, ast.FunctionDef)}
        for name in functions.keys() & NOSE_FIXTURES.keys():
            function, new = functions[name], NOSE_FIXTURES[name] + ("_method" if is_class else "_module")
            may_be_unittests = any(not name.islower() or base.endswith("TestCase") for base in bases)
            is_a_mixin = is_class and not name.islower() and not getattr(holder, "name", "").startswith("Test")
            is_plain = not function.decorator_list and len(function.args.args) <= 1 and new not in functions
            if is_plain and not may_be_unittests and not is_a_mixin:
                found[function.lineno] = new
    return found


def _marks_a_parameter(text: str) -> bool:
    calls = [node for node in nodes(text) if isinstance(node, ast.Call)] if "parametrize" in text else []
    tables = [call.args[1] for call in calls if ast.unparse(call.func).endswith(".parametrize") and call.args[1:]]
    rows = (row for table in tables for row in getattr(table, "elts", []))
    return any(isinstance(row, ast.Call) and ast.unparse(row).startswith("pytest.mark.") for row in rows)


def needs_test_migration(attempt: Attempt, files: ProjectFiles) -> str:
    """What in the tests stands in the way, if anything does."""
    if forms := obsolete_forms(attempt, files):
        return forms[0]
    crash, seen = attempt.crash or Crash(), attempt.observations
    is_in_a_test = crash.place and crash.place == crash.frames[-1] and belongs_to_the_tests(crash.place.path, files)
    if is_in_a_test and crash.exception == "SyntaxError" and "Missing parentheses" in crash.message:
        return "Python 2"
    is_a_librarys = seen.owner and seen.owner.partition(".")[0] not in own_module_names(files)
    if is_in_a_test and is_a_librarys and seen.missing_name and (seen.found_in or crash.exception == "ImportError"):
        return f"{seen.owner}.{seen.missing_name}"
    return ""
