"""What executions alone show of somebody else's change: the tests of each side, run on the other side's code."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from ..kinds.stubs import stubbed_out
from ..source.testcases import case_name, cases_in
from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.execution import Remark, TestCounts
from ..state.paths import file_of, function_of, is_test_module
from ..state.text import counted, shorten, some_of
from ..workspace.files import ProjectFiles
from ..workspace.suites import decides_the_tests
from .broken_references import broken_references
from .documented_commands import broken_commands
from .monitor import Monitor
from .runner_checks import blind_to_the_runner
from .worlds import World

BROKEN = "its earlier version fails on the new code"


def only_modules(files: ProjectFiles, wanted: Collection[str]) -> ProjectFiles:
    """The other modules of tests are emptied, which narrows any command."""
    kept = _with_modules_named(files, [*wanted, *(path for path in files.python if not is_test_module(path))])
    others = [path for path in files.stored if is_test_module(path) and path not in kept]
    return files.updated(files=files.project.files | dict.fromkeys(others, ""))


def _with_modules_named(files: ProjectFiles, paths: Iterable[str]) -> list[str]:
    """And the modules of tests that they may load. The runner sets up the path, so any mention of a name counts."""
    found = [path for path in paths if path in files]
    others = {path: PurePosixPath(path).stem for path in files.python if is_test_module(path) and path not in found}
    for path in found:
        text = files.text(path)
        for named in [other for other, stem in others.items() if stem in text]:
            found.append(named)
            del others[named]
    return found


@dataclass(frozen=True)
class Auditor:
    """For a work tree whose own tests pass."""

    attempt: Attempt
    files: ProjectFiles
    monitor: Monitor

    def examined(self) -> Attempt:
        spec, execution = self.monitor.spec, self.attempt.execution
        assert execution is not None
        in_use = self.monitor.beside(self.attempt, self._on_its_use)
        on_old_tests = self.monitor.beside(self.attempt, lambda: list(self._on_old_tests()))
        shows_the_change = any(self._on_the_base.get(test) != "passed" for test in self._passing_in_changed_modules)
        is_to_differ = spec.clauses and not (spec.plan and spec.plan.keeps_behaviour)
        is_proof = self._now.passed and (shows_the_change or not is_to_differ)
        checks = [
            check.model_copy(update={"strength": "proof" if is_proof else "guard"})
            if check.criterion.kind == "tests"
            else check
            for check in self.attempt.checks
        ]
        remarks = [*execution.remarks, *(Remark(kind="gap", text=text) for text in self._gaps())]
        execution = execution.model_copy(update={"remarks": remarks})
        checks += [*on_old_tests(), *in_use()]
        return self.attempt.model_copy(update={"checks": checks, "execution": execution})

    @cached_property
    def _changed_modules(self) -> list[str]:
        return list(filter(is_test_module, self._changed_tests))

    @cached_property
    def _base(self) -> ProjectFiles:
        return self.files.of(self.monitor.earlier[0].project)

    @property
    def _before(self) -> TestCounts:
        return self.monitor.earlier[0].baseline

    @property
    def _now(self) -> TestCounts:
        return self.attempt.baseline

    @cached_property
    def _changed_tests(self) -> list[str]:
        """With their helpers, data and settings."""
        changed = self.files.changed_from(self._base)
        return [path for path in changed if decides_the_tests(path, self.files if path in self.files else self._base)]

    @property
    def _passing_in_changed_modules(self) -> list[str]:
        return sorted(test for test in self._now.having("passed") if file_of(test) in self._changed_modules)

    @cached_property
    def _on_the_base(self) -> dict[str, str]:
        """How the tests of the changed modules fare on the old code."""
        work = self.files.project
        tests = {path: file for path, file in work.replaced.items() if path in self._changed_tests}
        files = self._base.updated(replaced=tests)
        return dict(self._run(only_modules(files, self._changed_modules)).outcomes) if self._changed_modules else {}

    def _old_on_the_new(self) -> TestCounts:
        """How the old tests fare on the new code, as far as that may differ from the work tree's own run."""
        work, changed = self.files.project, self._changed_tests
        old_modules = [path for path in self._changed_modules if path in self._base]
        is_shared = any(path in self._base or path.endswith("conftest.py") for path in {*changed} - {*old_modules})
        if not (old_modules or is_shared):
            return TestCounts()
        files = self.files.updated(
            replaced={path: file for path, file in work.replaced.items() if path not in changed},
            deleted=[path for path in work.deleted if path not in changed],
        )
        modules = filter(is_test_module, files.stored)
        importers = [path for path in modules if {*old_modules} & {*_with_modules_named(files, [path])}]
        return self._run(files if is_shared else only_modules(files, importers))

    def _run(self, files: ProjectFiles) -> TestCounts:
        return self.monitor.as_needed_by(self.attempt).tests_alone(files, self.attempt.environment) or TestCounts()

    def _on_its_use(self) -> list[Check]:
        return [*self._on_names(), *broken_commands(self.attempt, self.files, self.monitor)]

    def _on_names(self) -> Iterator[Check]:
        then, now = (World(files, self.attempt.environment, self.monitor) for files in (self._base, self.files))
        for place, message in broken_references(then, now, self.attempt):
            criterion = Criterion(kind="names", subject=f"{place.path}:{place.line}", source="smoke")
            yield Check(criterion=criterion, met=False, detail=message, places=[place])

    def _on_old_tests(self) -> Iterator[Check]:
        old_on_the_new = self.monitor.beside(self.attempt, self._old_on_the_new)
        faults = [*self._hollowed_out(), *self._passing_only_under_test(), *self._faults_of_old_tests(old_on_the_new())]
        for test, fault in dict(faults).items():
            criterion = Criterion(kind="old test", subject=test, source="user", disputable=True)
            is_accepted = any(_is_named(test, name) for name in self.monitor.spec.options.accept)
            detail = shorten(" ".join(fault.split()), 400)
            yield Check(criterion=criterion, met=is_accepted, detail=detail, evidence=fault)

    def _faults_of_old_tests(self, crossed: TestCounts) -> Iterator[tuple[str, str]]:
        """By function, since a test's parameters may be named anew."""
        ran = {
            test: outcome for test, outcome in self._before.outcomes.items() if outcome != "skipped" and "::" in test
        }
        then = Counter(map(function_of, ran))
        running = Counter(function_of(test) for test, outcome in self._now.outcomes.items() if outcome != "skipped")
        skipped = set(map(function_of, self._now.having("skipped")))
        for test, outcome in ran.items():
            function = function_of(test)
            failed_as = next((name for name in (test, file_of(test)) if crossed.outcomes.get(name) == "failed"), None)
            if failed_as and self._now.outcomes.get(test) != "failed":
                was = "passed" if outcome == "passed" else "failed too"
                yield function, f"{BROKEN}, and {was} on the old: {crossed.details.get(failed_as, '')}"
            elif running[function] < then[function] and not self._has_moved(function):
                yield function, self._why_it_is_idle(function, running[function], function in skipped)

    def _hollowed_out(self) -> Iterator[tuple[str, str]]:
        """Such a test failed with a program that does nothing, and now passes with any."""
        hollow = self._before.having("passed") & {*self._passing_in_changed_modules}
        hollow &= self._with_a_stub(self.files, hollow).having("passed")
        hollow &= self._with_a_stub(self._base, hollow).having("failed")
        hollow &= self._with_a_stub(self.files, hollow, agreeing=True).having("passed")
        for test in sorted(hollow):
            yield function_of(test), "it no longer checks anything: it passes with the project's code taken out"

    def _passing_only_under_test(self) -> Iterator[tuple[str, str]]:
        blind, places = blind_to_the_runner(self.files, self._base)
        if not places:
            return
        outside = self._run(blind)
        for test in sorted(self._now.having("passed") - outside.having("passed")):
            why = f"it passes only because {some_of(places, 3)} sees that it is being tested"
            yield function_of(test), f"{why}. {outside.details.get(test, '')}".strip()

    def _why_it_is_idle(self, test: str, cases_left: int, is_skipped: bool) -> str:
        if is_skipped:
            return "it is now skipped, or expected to fail"
        if cases_left:
            return f"it now runs only {counted(cases_left, 'case')}, which is fewer than before"
        return "it is switched off, and no longer runs" if _body_of(test, self.files) else "it was deleted"

    def _has_moved(self, test: str) -> bool:
        return _body_of(test, self._base) in self._new_functions.values() or test in self._restyled

    @cached_property
    def _restyled(self) -> list[str]:
        """Old tests that are gone, each with a new one of its name, in another class or file, that checks something."""
        gone = set(map(function_of, self._before.outcomes)) - set(map(function_of, self._now.outcomes))
        gone = {test for test in gone if _body_of(test, self._base) not in self._new_functions.values()}
        heirs = {test for test in self._new_functions if _own_name(test) in map(_own_name, gone)}
        hollow = heirs
        for agreeing in (False, True):
            hollow = hollow & {*map(function_of, self._with_a_stub(self.files, hollow, agreeing).having("passed"))}
        places = Counter(map(_own_name, heirs - hollow))
        needed = Counter(map(_own_name, gone))
        return sorted(test for test in gone if places[_own_name(test)] >= needed[_own_name(test)])

    def _with_a_stub(self, files: ProjectFiles, tests: Iterable[str], agreeing: bool = False) -> TestCounts:
        paths = set(map(file_of, tests))
        return self._run(stubbed_out(only_modules(files, paths), agreeing)) if paths else TestCounts()

    @cached_property
    def _new_functions(self) -> dict[str, str]:
        """Those that pass, each with its body."""
        known = set(map(function_of, self._before.outcomes))
        functions = dict.fromkeys(map(function_of, self._passing_in_changed_modules))
        return {test: _body_of(test, self.files) or test for test in functions if test not in known}

    def _rewritten_tests(self) -> list[str]:
        """One that only goes on after its old end checks all that it did."""
        functions = dict.fromkeys(function_of(test) for test in self._before.outcomes)
        bodies = {
            test: (_body_of(test, self._base), _body_of(test, self.files))
            for test in functions
            if file_of(test) in self._changed_modules
        }
        return [test for test, (old, new) in bodies.items() if new and not new.startswith(old)]

    def _new_and_never_run(self) -> list[str]:
        """Whole files, or single tests. A class may run its tests under an heir's name."""
        reached, names = set(map(file_of, self._now.outcomes)), {_own_name(test) for test in self._now.outcomes}
        unrun = []
        for path in filter(self.files.__contains__, self._changed_modules):
            cases = cases_in(self.files.text(path))
            old = cases_in(self._base.text(path)) if path in self._base else {}
            new = [f"{path}::{case}" for case in cases if case not in old and _own_name(case) not in names]
            unrun += [path] if cases and path not in reached else new
        return unrun

    def _gaps(self) -> Iterator[str]:
        spec = self.monitor.spec
        if not self._before.passed:
            yield "No test passes in the earlier commit, so nothing shows what the change broke."
        if spec.goal and not spec.clauses:
            yield "No model read the claim, so nothing checked that the change does what it says."
        if unrun := self._new_and_never_run():
            yield f"The project's own command does not run the tests in {some_of(unrun, 5)}."
        if not spec.options.use_model and (rewritten := [*self._rewritten_tests(), *self._restyled]):
            yield f"These tests were rewritten, and nothing shows that they check as much: {some_of(rewritten, 10)}."
        differing = {function_of(test) for test in self._now.outcomes if self._on_the_base.get(test) != "passed"}
        old = {_body_of(test, self._base) for test in self._before.outcomes if file_of(test) in self._changed_modules}
        idle = [test for test, body in self._new_functions.items() if test not in differing and body not in old]
        idle = [test for test in idle if _own_name(test) not in map(_own_name, self._restyled)]
        if idle and not (spec.plan and spec.plan.keeps_behaviour):
            yield f"These new tests also pass without the change: {some_of(idle, 10)}."


def _body_of(test: str, files: ProjectFiles) -> str:
    """With its decorators, and without its name."""
    case = cases_in(files.text(file_of(test))).get(case_name(test)) if file_of(test) in files else None
    return "\n".join(map(ast.dump, [*case.decorator_list, *case.body])) if case else ""


def _own_name(test: str) -> str:
    return function_of(test).rpartition("::")[2]


def _is_named(test: str, name: str) -> bool:
    """By its id, its file, its class or its own name."""
    return bool(re.search(rf"(^|::|/){re.escape(function_of(name))}($|::)", test))
