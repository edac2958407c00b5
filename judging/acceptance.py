"""Running the acceptance tests: the tester's, the coder's, and any that the user gave as inputs."""

import re
import shlex
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from ..dependencies.needs import dependencies_of, needed_by_tests
from ..kinds.builds import Builder
from ..kinds.catalogue import KINDS, kind_of
from ..kinds.editable_install import as_installed
from ..kinds.launching import opens_a_port
from ..kinds.service import Service
from ..sandbox.executor import Executor
from ..sandbox.workdir import Program
from ..source.examples import is_example
from ..source.testcases import cases_in
from ..state.attempt import Attempt
from ..state.check import Check, CheckSource, Criterion
from ..state.execution import Execution, TestCounts
from ..state.paths import file_of, function_of, is_test_file, is_test_module
from ..state.project import Environment
from ..state.requirements import name_of, names_of
from ..state.spec import Spec
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .layout import generated_tests, updates_run_apart, with_suite, with_updates

# The project's own options, such as -x or a coverage threshold, are meant for its own tests.
PYTEST_OPTIONS = ["-q", "-o", "addopts=", "-p", "no:cacheprovider", "--continue-on-collection-errors"]
TIME_LIMITS_FOR_ALL = 5
_NO_SOCKET = re.compile(r"\[Errno (-3|13)\]")


@dataclass(frozen=True)
class Acceptance:
    """They run apart from the program's own run, which thus has none of their packages."""

    files: ProjectFiles
    """The project, with the tests in place."""
    paths: list[str]
    spec: Spec
    executor: Executor
    selected: Sequence[str]
    """The files and single tests to run."""

    @classmethod
    def of(cls, files: ProjectFiles, spec: Spec, executor: Executor) -> "Acceptance":
        paths = list(generated_tests(files, spec))
        if spec.job.from_scratch and spec.policy.finds_tests and not spec.command:
            paths += filter(is_test_module, spec.protected)
        if updates := updates_run_apart(spec):
            files = with_updates(files, spec.suite)
        return cls(with_suite(files, spec), paths, spec, executor, [*paths, *updates])

    def packages(self) -> list[str]:
        conftests = [path for path in self.files.python if PurePosixPath(path).name == "conftest.py"]
        tests = "\n".join(map(self.files.text, self.paths))
        for_fixtures = KINDS[self.spec.kind].packages_for_tests(self.files, tests)
        for_fixtures += ["pytest-httpserver"] if "httpserver" in tests else []
        return [*needed_by_tests(self.files, [*map(file_of, self.selected), *conftests]), *for_fixtures]

    def environment(self, program: Environment) -> Environment:
        missing = [package for package in self.packages() if package not in program.versions]
        return self.executor.environments.prepare([*program.pins, *missing], ())

    def execute(self, environment: Environment, measure: Collection[str] = ()) -> Execution:
        return self.executor.execute(replace(self.program(environment.python), measure=measure), environment)

    def program(self, python: str = "") -> Program:
        seconds = self.executor.settings.timeout
        program = Program(
            files=self.files,
            command=shlex.join(["pytest", *PYTEST_OPTIONS, *self.selected]),
            executable=self.files.executable,
            symlinks=self.files.symlinks,
            folders=self.spec.empty_folders,
            python_path=dependencies_of(self.files, self.spec).python_path,
            seconds=seconds * TIME_LIMITS_FOR_ALL * (self.spec.part + 1),
            seconds_per_test=seconds,
            stand_ins=self.spec.stand_ins,
            settings=self.spec.manual.settings,
        )
        if not self.spec.job.from_scratch:
            program = as_installed(program, self.files, Builder(self.executor, program.folders).on(python))
        return KINDS[self.spec.kind].for_tests(program, self.executor)

    def checks(self, attempt: Attempt, environment: Environment) -> list[Check]:
        """A model's test may send data that it made up, so only the user's own run again with the network."""
        if not self.executor.settings.allow_network:
            return self._results(self.execute(environment))
        if self.executor.has_network:  # with no isolation, nothing withholds it
            offline = cut_off = [self._check(test, "failed", "") for test in self._all_tests()]
        else:
            execution = self.execute(environment)
            offline = self._results(execution)
            cut_off = self._cut_off(offline, execution, attempt.live)
        again = sorted({function_of(check.name) for check in offline if not check.met and self._is_users(check.name)})
        checks = [
            _not_run(check) if check in cut_off and not self._is_users(check.name) else check
            for check in offline
            if function_of(check.name) not in again and file_of(check.name) not in again
        ]
        if again:
            executor = replace(self.executor, offline=False)
            online = replace(self, executor=executor, paths=sorted(set(map(file_of, again))), selected=again)
            checks += online._results(online.execute(environment))
        return checks

    def _all_tests(self) -> list[str]:
        paths = [path for path in self.selected if path in self.paths]
        whole = [f"{path}::{name}" for path in paths for name in cases_in(self.files.text(path))]
        return [*whole, *(test for test in self.selected if test not in paths)]

    def _is_users(self, test: str) -> bool:
        is_given = file_of(test) in self.spec.protected or function_of(test) in self.spec.suite.approved
        return is_given and function_of(test) not in self.spec.suite.updated

    def _cut_off(self, checks: list[Check], execution: Execution, is_live: bool) -> list[Check]:
        """Those that reached for the network. A refusal by the project's own server is the project's fault."""
        unmet = [check for check in checks if not check.met]
        if self.executor.environments.isolation == "landlock":  # which allows no socket at all
            return [check for check in unmet if is_live or _NO_SOCKET.search(check.evidence)]
        if "playwright" in self.packages():  # a browser reaches outside of its own accord
            checks = unmet if is_live else []
        sources = [self.files.text(path) for path in self.files.python if not is_test_file(path)]
        serves = isinstance(KINDS[self.spec.kind], Service) or any(map(opens_a_port, sources))
        tests = execution.tests or TestCounts()
        names = {test for test, where in tests.missed.items() if where == "outside" or not serves}
        if names and execution.limit_kind == "time":  # their retries left no time for the rest
            names |= {check.name for check in unmet if check.name not in list(tests.outcomes)[:-1]}
        return [check for check in checks if check.name in names]

    def _results(self, execution: Execution) -> list[Check]:
        """A file that gave no result at all has failed."""
        tests = execution.tests or TestCounts()
        checks = [self._check(test, outcome, tests.details.get(test, "")) for test, outcome in tests.outcomes.items()]
        said = shorten(execution.limit or execution.stderr.strip() or execution.stdout.strip(), 800)
        reported = set(map(file_of, tests.outcomes))
        for path in self.paths:
            if path not in reported and cases_in(self.files.text(path)):
                checks.append(self._check(path, "failed", f"None of its tests ran.\n{said}"))
        checks += kind_of(self.spec).checks_on_tests(execution, self.spec)
        if tests.outcomes and not _was_cut_short(execution):
            return checks
        ran = set(map(function_of, tests.outcomes))
        unreached = [test for test in self._all_tests() if ran.isdisjoint([test, file_of(test)])]
        unreported = [test for test in unreached if file_of(test) in reported or file_of(test) not in self.paths]
        return checks + [self._check(test, "failed", f"It never ran.\n{said}") for test in unreported]

    def _check(self, test: str, outcome: str, evidence: str) -> Check:
        is_users = file_of(test) in self.spec.protected or function_of(test) in self.spec.suite.approved
        source: CheckSource = "generated"
        if is_users:
            source = "user"
        elif self._is_example(test):
            source = "goal"
        criterion = Criterion(
            kind="test", subject=test, source=source, disputable=not (is_users or self._is_kept(test))
        )
        lines = evidence.partition("\nCaptured output:")[0].splitlines()
        # Spaces within a line may be the very difference, and pytest's "?" lines mean nothing out of their column.
        detail = shorten(" ".join(line for line in map(str.strip, lines) if line and not line.startswith("? ")), 300)
        return Check(
            criterion=criterion, met=outcome == "passed", skipped=outcome == "skipped", detail=detail, evidence=evidence
        )

    def _is_kept(self, test: str) -> bool:
        """No ruling can excuse a later part from what a kept one passed."""
        kept = self.spec.kept
        if kept is None or not self.spec.tester.is_believed:
            return False
        return any(one.passed and one.project == kept.project and test in one.passing for one in kept.attempts)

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
    if not acceptance.selected or attempt.execution is None:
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
    online_runs, began = len(executor.network_runs), time.monotonic()
    checks = acceptance.checks(attempt, environment)
    attempt = attempt.model_copy(update={"test_seconds": round(time.monotonic() - began, 3)})
    live = attempt.live or len(executor.network_runs) > online_runs
    return attempt.model_copy(update={"checks": [*attempt.checks, *checks], "test_packages": packages, "live": live})


def _not_run(check: Check) -> Check:
    criterion = check.criterion.model_copy(update={"binding": False, "disputable": False})
    detail = "Not run: it needs the network, which a model's test never has."
    return Check(criterion=criterion, met=False, skipped=True, needs_network=True, detail=detail)
