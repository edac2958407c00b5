"""With --migrate-tests: tests that are written for tools that have since changed. Each assertion keeps its meaning."""

import ast
import re
import unittest
from collections.abc import Callable, Iterator, Mapping

from ...diagnosis.old_tests import UNITTEST_ALIASES, Form, nose_fixtures, obsolete_forms
from ...source.rewriting import exported, rewritten
from ...source.source import Source, dotted
from ...state.execution import Frame
from ...state.lesson import Rewrite
from ...workspace.files import ProjectFiles
from .case import Case, Proposal

_UNITTEST = {
    **{f"_0.{old}": f"_0.{new}" for old, new in UNITTEST_ALIASES.items()},
    "_0.assertDictContainsSubset(_1, _2, *_rest)": "_0.assertLessEqual(_1.items(), _2.items(), *_rest)",
    "unittest.makeSuite(_0)": "unittest.defaultTestLoader.loadTestsFromTestCase(_0)",
    "unittest.findTestCases(_0)": "unittest.defaultTestLoader.loadTestsFromModule(_0)",
}
_PYTEST = {
    "pytest.yield_fixture": "pytest.fixture",
    "_0.get_marker": "_0.get_closest_marker",
    "_0.getfuncargvalue": "_0.getfixturevalue",
    "_0.funcargnames": "_0.fixturenames",
    "pytest.raises(*_rest, message=_0)": "pytest.raises(*_rest)",
    "pytest.skip(msg=_0)": "pytest.skip(reason=_0)",
    "pytest.fail(msg=_0)": "pytest.fail(reason=_0)",
}
_PLAIN_ASSERTIONS = {
    "ok_": "_0",
    "assert_true": "_0",
    "assert_false": "not _0",
    "eq_": "_0 == _1",
    "assert_equal": "_0 == _1",
    "assert_equals": "_0 == _1",
    "assert_not_equal": "_0 != _1",
    "assert_in": "_0 in _1",
    "assert_not_in": "_0 not in _1",
}
_NOSE_ELSEWHERE = {
    "nose.SkipTest": "unittest.SkipTest",
    "nose.exc.SkipTest": "unittest.SkipTest",
    "nose.plugins.skip.SkipTest": "unittest.SkipTest",
    **{f"nose.{name}()": "pytest.main([__file__])" for name in ("main", "run", "runmodule")},
}
_NOSE_DECORATORS = ("raises", "with_setup", "nottest", "istest")


def old_tests(case: Case) -> Iterator[Proposal]:
    for form in obsolete_forms(case.attempt, case.files) if case.migratable_tests else ():
        files = _migrated(case, form)
        texts = {path: files.text(path) for path in files.changed_from(case.files)}
        yield case.editing(f"the tests are migrated from {form}", texts)


def _migrated(case: Case, form: Form) -> ProjectFiles:
    from ...source import restructuring  # LibCST takes long to load

    files = case.files
    match form:
        case "unittest's removed names":
            return _rewritten(case, files, _UNITTEST)
        case "pytest's removed names":
            return _rewritten(case, files, _PYTEST)
        case "nose":
            return _nose(case)
        case "nose's setup and teardown":
            return _nose_fixtures(case)
        case "yield tests":
            return _each_test(case, files, "yield", restructuring.YieldTests.of)
        case "pytest.warns(None)":
            return _each_test(case, files, "warns(None)", restructuring.RecordedWarnings.of)
        case "marks on parameters":
            return _each_test(case, files, "parametrize", restructuring.MarkedParameters.of)
        case "[pytest] in setup.cfg" if "setup.cfg" in files:
            return files.with_text({"setup.cfg": re.sub(r"(?m)^\[pytest]", "[tool:pytest]", files.text("setup.cfg"))})
    return files


def _rewritten(case: Case, files: ProjectFiles, rewrites: Mapping[str, str]) -> ProjectFiles:
    words = {word for path in files.python for word in re.findall(r"\w+", files.text(path))}
    place = case.place or Frame(path="", line=1)
    for before, after in rewrites.items():
        if before.partition("(")[0].rpartition(".")[2] in words:
            rewrite = Rewrite(before=before, after=after)
            files = files.with_text(rewritten(files, rewrite, place, True, _off_limits(case, before)))
    return files


def _off_limits(case: Case, pattern: str) -> set[str]:
    """A base class for tests may be a part of the package. There, a name such as `get_marker` may mean anything."""
    return case.read_only if pattern in _UNITTEST else set(case.files.python) - set(case.migratable_tests)


def _each_test(case: Case, files: ProjectFiles, word: str, change: Callable[[str], str]) -> ProjectFiles:
    texts = {path: change(files.text(path)) for path in case.migratable_tests if word in files.text(path)}
    return files.with_text({path: text for path, text in texts.items() if text != files.text(path)})


def _nose_assertions() -> dict[str, str]:
    """nose.tools was a TestCase's methods under other names."""
    methods = {name: name for name in dir(unittest.TestCase) if name.startswith("assert")} | UNITTEST_ALIASES
    names = {re.sub("[A-Z]", lambda upper: f"_{upper[0].lower()}", old): new for old, new in methods.items()}
    return {**names, "ok_": "assertTrue", "eq_": "assertEqual"}


def _nose(case: Case) -> ProjectFiles:
    from ...source.editing import without_unused_imports
    from ...source.restructuring import NoseDecorators

    rewrites = dict(_NOSE_ELSEWHERE)
    for name, test in _PLAIN_ASSERTIONS.items():
        given = ", ".join(re.findall(r"_\d", test))
        for message, said in (("", ""), (", _2", ", _2"), (", msg=_2", ", _2")):
            rewrites[f"nose.tools.{name}({given}{message})"] = f"assert {test}{said}"
    rewrites |= {f"nose.tools.{old}": f"unittest.TestCase().{new}" for old, new in _nose_assertions().items()}
    files = _each_test(case, case.files, "nose.tools import *", _with_named_tools)
    files = _rewritten(case, _each_test(case, files, "nose", NoseDecorators.of), rewrites)
    users = [path for path in case.migratable_tests if "nose" in files.text(path)]
    return files.with_text({p: without_unused_imports(files.text(p), "nose", exported(files, p)) for p in users})


def _with_named_tools(text: str) -> str:
    source = Source(text)
    used = set(map(dotted, source.nodes)) - source.defined_names() - source.aliases.keys()
    names = [name for name in (*_nose_assertions(), *_NOSE_DECORATORS) if name in used]
    return text.replace("nose.tools import *", f"nose.tools import {', '.join(names) or 'ok_'}")


def _nose_fixtures(case: Case) -> ProjectFiles:
    from ...source.restructuring import NoseFixtures

    classes = _classes_with_nose_fixtures([case.files.text(path) for path in case.migratable_tests])

    def renamed(text: str) -> str:
        has_any = re.search(r"\b(setup|teardown)\b", text, re.IGNORECASE)
        return NoseFixtures.of(text, nose_fixtures(text), classes) if has_any else text

    return _each_test(case, case.files, "", renamed)


def _classes_with_nose_fixtures(texts: list[str]) -> set[str]:
    """Classes of tests and their bases. A helper may have a `setup` for its own reasons."""
    parents: dict[str, set[str]] = {}
    owners, tests = set(), set()
    for text in texts:
        fixtures = nose_fixtures(text)
        for node in Source(text).nodes:
            if isinstance(node, ast.ClassDef):
                bases = {ast.unparse(base).rpartition(".")[2] for base in node.bases}
                parents.setdefault(node.name, set()).update(bases)
                if any(member.lineno in fixtures for member in node.body):
                    owners.add(node.name)
                if any(getattr(member, "name", "").startswith("test") for member in node.body):
                    tests.add(node.name)

    def ancestry(name: str) -> set[str]:
        found = [name]
        for member in found:
            found += parents.get(member, set()) - set(found)
        return set(found)

    families = [ancestry(name) for name in parents if ancestry(name) & tests]
    plain = [family for family in families if not any(name.endswith("TestCase") for name in family - parents.keys())]
    return {name for family in plain for name in family if ancestry(name) & owners}
