"""Running the acceptance tests: the tester's, the coder's, and any that the user gave as inputs."""

import re
import shlex
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ..dependencies.needs import dependencies_of, needed_by_tests
from ..kinds.catalogue import KINDS, kind_of
from ..sandbox.executor import Executor
from ..sandbox.workdir import Program
from ..source.examples import is_example
from ..source.testcases import cases_in
from ..state.attempt import Attempt, Check, CheckSource, Criterion, Execution, TestCounts
from ..state.paths import file_of, function_of, is_test_module
from ..state.project import Environment
from ..state.requirements import name_of, names_of
from ..state.spec import Spec
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .layout import generated_tests, with_suite

# The project's own options, such as -x or a coverage threshold, are meant for its own tests.
PYTEST_OPTIONS = ["-q", "-o", "addopts=", "-p", "no:cacheprovider", "--continue-on-collection-errors"]
_TIME_LIMITS_FOR_ALL = 5


@dataclass(frozen=True)
class Acceptance:
    """They run apart from the program's own run, which thus has none of their packages."""

    files: ProjectFiles
    """The project, with the tests in place."""
    paths: list[str]
    spec: Spec
    executor: Executor
    selected: Sequence[str] = ()
    """The tests to run, if not all."""

    @classmethod
    def of(cls, files: ProjectFiles, spec: Spec, executor: Executor) -> "Acceptance":
        paths = list(generated_tests(files, spec))
        if spec.job.from_scratch and spec.policy.finds_tests and not spec.command:
            paths += filter(is_test_module, spec.protected)
        return cls(with_suite(files, spec), paths, spec, executor)

    def packages(self) -> list[str]:
        conftests = [path for path in self.files.python if PurePosixPath(path).name == "conftest.py"]
        tests = "\n".join(map(self.files.text, self.paths))
        for_fixtures = KINDS[self.spec.kind].packages_for_tests(self.files, tests)
        return [*needed_by_tests(self.files, [*self.paths, *conftests]), *for_fixtures]

    def environment(self, program: Environment) -> Environment:
        missing = [package for package in self.packages() if package not in program.versions]
        return self.executor.environments.prepare([*program.pins, *missing], ())

    def execute(self, environment: Environment, measure: Collection[str] = ()) -> Execution:
        return self.executor.execute(replace(self.program(), measure=measure), environment)

    def program(self) -> Program:
        seconds = self.executor.settings.timeout
        program = Program(
            files=self.files,
            command=shlex.join(["pytest", *PYTEST_OPTIONS, *(self.selected or self.paths)]),
            executable=self.files.executable,
            symlinks=self.files.symlinks,
            folders=self.spec.empty_folders,
            python_path=dependencies_of(self.files, self.spec).python_path,
            seconds=seconds * _TIME_LIMITS_FOR_ALL,
            seconds_per_test=seconds,
        )
        return KINDS[self.spec.kind].for_tests(program, self.executor)

    def checks(self, environment: Environment) -> list[Check]:
        """A file that gave no result at all has failed."""
        execution = self.execute(environment)
        tests = execution.tests or TestCounts()
        checks = []
        for test, outcome in tests.outcomes.items():
            checks.append(self._check(test, outcome, tests.details.get(test, "")))
        said = shorten(execution.limit or execution.stderr.strip() or execution.stdout.strip(), 800)
        reported = set(map(file_of, tests.outcomes))
        for path in self.paths:
            if path not in reported and cases_in(self.files.text(path)):
                checks.append(self._check(path, "failed", f"None of its tests ran.\n{said}"))
        checks += kind_of(self.spec).checks_on_tests(execution, self.spec)
        if not _was_cut_short(execution):
            return checks
        ran = set(map(function_of, tests.outcomes))
        for path in reported.intersection(self.paths) - ran:
            unreached = (f"{path}::{name}" for name in cases_in(self.files.text(path)))
            checks += [self._check(test, "failed", f"It never ran.\n{said}") for test in unreached if test not in ran]
        return checks

    def _check(self, test: str, outcome: str, evidence: str) -> Check:
        is_users = file_of(test) in self.spec.protected or function_of(test) in self.spec.suite.approved
        source: CheckSource = "generated"
        if is_users:
            source = "user"
        elif self._is_example(test):
            source = "goal"
        criterion = Criterion(kind="test", subject=test, source=source, disputable=not is_users)
        lines = evidence.partition("\nCaptured output:")[0].splitlines()
        # Spaces within a line may be the very difference, and pytest's "?" lines mean nothing out of their column.
        detail = shorten(" ".join(line for line in map(str.strip, lines) if line and not line.startswith("? ")), 300)
        return Check(
            criterion=criterion, met=outcome == "passed", skipped=outcome == "skipped", detail=detail, evidence=evidence
        )

    def _is_example(self, test: str) -> bool:
        """It matters only for a small model, whose other tests are not believed."""
        source = self.spec.suite.files.get(file_of(test), "")
        return (
            self.spec.job.from_scratch and not self.spec.tester.is_believed and is_example(test, source, self.spec.goal)
        )


def _was_cut_short(execution: Execution) -> bool:
    """By a limit, or by a test that ended pytest's own process."""
    return bool(execution.limit_kind) or not re.search(r" in [\d.]+s", execution.stdout[-200:])


def with_acceptance(attempt: Attempt, files: ProjectFiles, spec: Spec, executor: Executor) -> Attempt:
    acceptance = Acceptance.of(files, spec, executor)
    if not acceptance.paths or attempt.execution is None:
        return attempt
    environment = acceptance.environment(attempt.environment)
    if environment.error:
        detail = shorten(f"their packages do not install: {environment.error}", 300)
        unrun = Criterion(kind="test", subject="the acceptance tests", source="generated", binding=False)
        return attempt.model_copy(
            update={"checks": [*attempt.checks, Check(criterion=unrun, met=False, detail=detail)]}
        )
    wanted = names_of(acceptance.packages()) - attempt.environment.versions.keys()
    packages = [pin for pin in environment.pins if name_of(pin) in wanted]
    began = time.monotonic()
    checks = acceptance.checks(environment)
    attempt = attempt.model_copy(update={"test_seconds": round(time.monotonic() - began, 3)})
    live = attempt.live
    if executor.settings.allow_network and not executor.has_network:
        offline, checks = checks, _with_the_network(checks, acceptance, environment)
        live = live or [check.met for check in checks] != [check.met for check in offline]
    return attempt.model_copy(update={"checks": [*attempt.checks, *checks], "test_packages": packages, "live": live})


def _with_the_network(offline: list[Check], acceptance: Acceptance, environment: Environment) -> list[Check]:
    """Only the tests that did not pass without it run again."""
    again = {function_of(check.name) for check in offline if not check.met}
    if not again:
        return offline
    online = replace(acceptance, executor=replace(acceptance.executor, offline=False))
    if not all(file_of(test) in acceptance.paths for test in again):  # the failure is no one test's
        return online.checks(environment)
    kept = [check for check in offline if again.isdisjoint([function_of(check.name), file_of(check.name)])]
    paths = sorted(set(map(file_of, again)))
    return [*kept, *replace(online, paths=paths, selected=sorted(again)).checks(environment)]
