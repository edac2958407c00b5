"""What a passed check shows. It counts only if it could have failed, and an execution says whether it could."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ..kinds.stubs import stubbed_out
from ..state.attempt import Attempt
from ..state.check import Criterion
from ..state.options import Options
from ..state.paths import file_of, function_of
from ..state.project import Environment
from ..threads import in_background
from ..workspace.files import ProjectFiles
from ..workspace.suites import coders_tests
from .acceptance import Acceptance, with_acceptance
from .layout import generated_tests, updates_run_apart
from .monitor import Monitor
from .oracle import check_of


@contextmanager
def trying_nothing(attempt: Attempt, files: ProjectFiles, monitor: Monitor) -> Iterator[None]:
    """The run that `weighed` will probably need goes on beside the block."""
    acceptance = Acceptance.of(files, monitor.spec, monitor.executor)
    may_overlap = acceptance.paths and monitor.may_run_twice_at_once(attempt)
    environment = acceptance.environment(attempt.environment) if may_overlap else None
    if environment is None or environment.error:
        yield
        return
    ahead = in_background(lambda: _try_nothing(acceptance, environment, monitor))
    yield
    ahead.result()


def weighed(attempt: Attempt, files: ProjectFiles, monitor: Monitor) -> Attempt:
    """For a change, a proof must also fail on the project as it came."""
    spec = monitor.spec
    must_differ = spec.job.changes_behaviour and not (spec.plan and spec.plan.keeps_behaviour)
    original = monitor.earlier[0] if must_differ else None
    # A test that something is gone passes where there is nothing. If it failed on the original, it could have failed.
    failed_before = {check.name for check in original.checks if not (check.met or check.skipped)} if original else set()
    empty = _passed_by_nothing(attempt, files, monitor) - failed_before
    old = _passed_before(attempt, original, files, monitor) if original else set()
    checks = []
    for check in attempt.checks:
        criterion, strength = check.criterion, "guard"
        if check.met and check.name in empty:
            strength = "empty"
        elif check.met and criterion.kind == "tests" and spec.job.change_is_given:
            strength = check.strength
        elif check.met and criterion.kind == "tests":
            strength = "proof" if _users_tests_prove(attempt, original, files, monitor) else "guard"
        elif check.met and _checks_a_value(criterion, spec.options) and check.name not in old:
            strength = "proof"
        checks.append(check.model_copy(update={"strength": strength}))
    return attempt.model_copy(update={"checks": checks})


def _checks_a_value(criterion: Criterion, options: Options) -> bool:
    """A label that a goal quotes is printed whatever the value after it."""
    if criterion.kind == "output":
        return criterion.source == "user" or criterion.subject in options.expect_output
    return criterion.kind == "test"


def _passed_by_nothing(attempt: Attempt, files: ProjectFiles, monitor: Monitor) -> set[str]:
    if not any(check.met and check.criterion.kind == "test" for check in attempt.checks):
        return set()
    acceptance = Acceptance.of(files, monitor.spec, monitor.executor)
    return _try_nothing(acceptance, acceptance.environment(attempt.environment), monitor)


def _try_nothing(acceptance: Acceptance, environment: Environment, monitor: Monitor) -> set[str]:
    """Attempts that differ only in the program's code come to the same files here, which run once."""
    nothing = replace(acceptance, files=stubbed_out(acceptance.files))
    key = (nothing.files.project.fingerprint, environment.python, *environment.pins, *nothing.paths)
    if key not in monitor.passed_by_nothing:
        tests = nothing.execute(environment).tests
        monitor.passed_by_nothing[key] = tests.having("passed") if tests else set()
    return monitor.passed_by_nothing[key]


def _passed_before(attempt: Attempt, original: Attempt, files: ProjectFiles, monitor: Monitor) -> set[str]:
    """The tester's tests have run on the original already, and the coder's have not."""
    spec, updates = monitor.spec, updates_run_apart(monitor.spec)
    old = {name for name in original.passing if function_of(name) not in updates}
    if original.execution:
        expected = [check.criterion for check in attempt.checks if check.criterion.kind == "output"]
        before = [check_of(criterion, original.execution, spec.options, files.bodies.get) for criterion in expected]
        old |= {check.name for check in before if check.met}
    if ((new := coders_tests(files, spec.options)) or updates) and not original.environment.error:
        unchanged = files.of(original.project).with_text(new)
        checks = with_acceptance(original, unchanged, spec, monitor.executor).checks
        old |= {check.name for check in checks if check.met}
    return old


def _users_tests_prove(attempt: Attempt, original: Attempt | None, files: ProjectFiles, monitor: Monitor) -> bool:
    generated = generated_tests(files, monitor.spec)
    passed = (
        {test for test in attempt.tests.having("passed") if file_of(test) not in generated} if attempt.tests else set()
    )
    if original:
        before = original.baseline
        if monitor.spec.suite.updated and not original.environment.error:
            before = (
                monitor.as_needed_by(original).tests_alone(files.of(original.project), original.environment) or before
            )
        passed = passed - before.having("passed") if before.outcomes else set()
    if not passed:
        return False
    executor = replace(monitor.executor, until_one_fails={*passed, *map(file_of, passed)})
    nothing = replace(monitor, executor=executor).tests_alone(stubbed_out(files), attempt.environment)
    return nothing is None or bool(passed - nothing.having("passed"))
