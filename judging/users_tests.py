"""Judging the tests that a project's own command ran, by their ids."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from ..source.imports import asks_for_the_platform
from ..source.testcases import case_name, cases_in
from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.diagnosis import Reference
from ..state.execution import Cause, Crash, Execution, Observations, TestCounts
from ..state.paths import file_of, function_of, runs_tests
from ..state.spec import Spec
from ..state.text import counted
from ..workspace.files import ProjectFiles
from .layout import generated_tests, updates_run_apart

_NO_TESTS_COLLECTED = 5
_TESTS_FAILED = (1, 2)


@dataclass(frozen=True)
class UsersTests:
    spec: Spec
    earlier: Sequence[Attempt]
    files: ProjectFiles
    references: Sequence[Reference] = ()

    @cached_property
    def generated(self) -> Collection[str]:
        """Files of generated tests, which are judged apart even when the command runs them."""
        return generated_tests(self.files, self.spec)

    def judge(self, execution: Execution) -> tuple[Execution, bool, Check | None]:
        """The execution without the failures that do not count, whether it finished, and the check on its tests."""
        tests, finished = execution.tests, execution.exit_code == 0
        hidden = _hidden_failure_of_a_runner(execution)
        if not (self.spec.judged_by_tests or ((tests or hidden) and not self.spec.job.from_scratch)):
            return execution, finished, None
        if tests is None:
            return execution, finished, _check(hidden or "the tests left no report")
        if self._found_none_to_add(execution):
            return execution.model_copy(update={"tests": None}), True, None
        failed = tests.having("failed")
        is_mostly_broken = self.spec.job.original_must_work and not self.earlier and len(failed) >= tests.passed
        excused = set() if is_mostly_broken else self._excused(failed)
        problem = "" if self.spec.job.change_is_given else self._dodged(tests)  # an audit looks at each test
        if finished and failed - excused:
            problem = problem or f"the command exits 0, but a test fails: {_failures(tests, excused)[0]}"
        gets_new_tests = self.spec.job.changes_behaviour and not self.spec.job.change_is_given
        if not tests.passed and not failed - excused and not gets_new_tests and not self.generated:
            problem = problem or "no test ran"
        problem = problem or hidden or ("" if failed else self._idle_today(tests))
        if excused:
            finished = finished or (failed == excused and self._tests_set_the_exit_code(execution))
            execution = _without_failures(execution, tests, excused)
        return execution, finished, _check(problem)

    def _found_none_to_add(self, execution: Execution) -> bool:
        """SAGE adds pytest for files that are named like tests, and they may hold none."""
        had_some = any(attempt.tests and attempt.tests.outcomes for attempt in self.earlier)
        is_empty = execution.exit_code == _NO_TESTS_COLLECTED and not (execution.tests and execution.tests.outcomes)
        are_withheld = bool(self.generated) and self.spec.facts.network and self._ends_with_tests()
        return (self.spec.adds_tests or are_withheld) and is_empty and not had_some

    def _excused(self, failed: set[str]) -> set[str]:
        """A change need not mend what failed before it."""
        excused = {test for test in failed if file_of(test) in self.generated}
        excused |= {test for test in failed if function_of(test) in updates_run_apart(self.spec)}
        if self.spec.job.excuses_old_failures:
            baseline = self.earlier[0].baseline.having("failed") if self.earlier else failed
            excused |= {test for test in failed & baseline if function_of(test) not in self.spec.suite.updated}
        return excused

    def _tests_set_the_exit_code(self, execution: Execution) -> bool:
        return self._ends_with_tests() and execution.exit_code in _TESTS_FAILED and not execution.limit_kind

    def _ends_with_tests(self) -> bool:
        commands = re.split(r"&&|\|\||[;|\n]", self.spec.command)
        return len(commands) == 1 or runs_tests(commands[-1])

    def _dodged(self, tests: TestCounts) -> str:
        """Passing by running fewer tests is not passing. A test that now gets as far as its own skip is no dodge."""
        may_change = {*self.generated, *self.spec.for_first_draft().open_files}
        # A new release may give a test more parameters, which go again when it is held back.
        for attempt in self.earlier[:1] if self.spec.job.original_must_work else self.earlier:
            if attempt.rejected and attempt.number > 1:
                continue
            before = attempt.baseline.outcomes
            ran = [test for test, outcome in before.items() if outcome != "skipped" and file_of(test) not in may_change]
            # A conftest.py or a helper that failed to load stood for no test.
            ran = [test for test in ran if test not in self.files or cases_in(self.files.text(test))]
            if gone := _vanished(ran, tests.outcomes, self.spec.suite.updated):
                return f"{counted(len(gone), 'test')} no longer ran, such as {gone[0]}"
            for test in ran:
                is_revealed = before[test] == "failed" and test in tests.own_skips
                if tests.outcomes.get(test) == "skipped" and not is_revealed:
                    return f"{test} is now skipped"
        return ""

    def _idle_today(self, tests: TestCounts) -> str:
        """A test that passed under older releases and no longer runs stands for a feature that they took with them."""
        skipped = tests.having("skipped")
        running = set(map(function_of, tests.outcomes.keys() - skipped))
        for reference in () if self.spec.job.from_scratch else self.references:
            idle = [test for test in reference.passing if test in skipped or function_of(test) not in running]
            if idle := [test for test in idle if file_of(test) not in self.generated and not self._is_for_others(test)]:
                releases = ", ".join(reference.releases)
                return f"{counted(len(idle), 'test')} that passed with {releases} did not run here, such as {idle[0]}"
        return ""

    def _is_for_others(self, test: str) -> bool:
        """Its author marked it for other Pythons."""
        case = cases_in(self.files.text(file_of(test))).get(case_name(test)) if file_of(test) in self.files else None
        return case is not None and any(map(asks_for_the_platform, case.decorator_list))


def _hidden_failure_of_a_runner(execution: Execution) -> str:
    """Such as the first of `pytest typo.py; pytest b.py`, which has no failing test to show for it."""
    has_failures = execution.tests and execution.tests.having("failed")
    explained = {0, _NO_TESTS_COLLECTED, *(_TESTS_FAILED if has_failures else ())}
    others = [code for code in execution.runner_exit_codes if code not in explained]
    if execution.exit_code or not others:
        return ""
    how = "did not finish" if others[0] is None else f"ended with code {others[0]}"
    return f"the command exits 0, but one of its test runs {how}"


def _vanished(ran: list[str], outcomes: Collection[str], updated: Collection[str]) -> list[str]:
    """A file that now loads is replaced by its tests, and a test's parameters may be named anew in each run."""
    then, now = Counter(map(function_of, ran)), Counter(map(function_of, outcomes))
    holders = {holder for test in outcomes for holder in (file_of(test), function_of(test).rpartition("::")[0])}
    gone = []
    for test in ran:
        function = function_of(test)
        needed = 1 if function in updated else then[function]
        if test not in outcomes and test not in holders and now[function] < needed:
            gone.append(test)
    return gone


def _check(problem: str) -> Check:
    return Check(criterion=Criterion(kind="tests", source="user"), met=not problem, detail=problem)


def _failures(tests: TestCounts, excused: set[str]) -> list[str]:
    """`tests.failures` follows the order of the outcomes, as far as it goes."""
    failed = [test for test, outcome in tests.outcomes.items() if outcome == "failed"]
    lines = [*tests.failures, *failed[len(tests.failures) :]]
    return [line for test, line in zip(failed, lines, strict=True) if test not in excused][:20]


def _without_failures(execution: Execution, tests: TestCounts, excused: set[str]) -> Execution:
    """The crash and the probe's evidence are of the first cause, so they go if all its tests are excused."""
    causes = []
    for cause in execution.causes:
        binding = [test for test in cause.tests if test not in excused]
        if binding and binding[0] != cause.tests[0] and cause.crash and cause.crash.exception == "AssertionError":
            # What was seen is another test's assertion.
            crash = Crash(exception="Failed", message=f"{binding[0]}\n{tests.details.get(binding[0], '')}")
            cause = Cause(key=cause.key, tests=binding, failures=binding[:8], crash=crash)
        if binding or not cause.tests:
            causes.append(cause.model_copy(update={"tests": binding}))
    if not causes:
        warned = Observations(warnings=execution.observations.warnings)
        execution = execution.model_copy(update={"crash": None, "observations": warned})
    elif causes[0].crash != execution.causes[0].crash:
        execution = execution.focused(causes[0])
    tests = tests.model_copy(update={"failures": _failures(tests, excused)})
    return execution.model_copy(update={"tests": tests, "causes": causes})
