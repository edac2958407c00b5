"""With `--allow-network`, a run may send mail or spend money. So only the run that judges an attempt has the network.

A second run without it shows whether the program depends on the network. If not, it is confirmed and examined like any
other, offline. If so, the attempt is live, and its one run must do for the verdict.
"""

from dataclasses import replace

from ..state.attempt import Attempt
from ..state.project import Environment
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .monitor import Monitor

_SPARE_SECONDS = 5


def run_with_the_network(files: ProjectFiles, environment: Environment, monitor: Monitor) -> Attempt:
    attempt, executor = _run_once(files, environment, monitor.online()), monitor.executor
    if attempt.stage == "compile" or attempt.execution is None or not monitor.spec.job.confirms:
        return attempt
    if not executor.has_network:  # with no isolation it always has
        # A program may retry for long, and that alone shows that it needs the network.
        seconds = min(executor.settings.timeout, 3 * attempt.execution.seconds + _SPARE_SECONDS)
        impatient = replace(executor, settings=executor.settings.model_copy(update={"timeout": seconds}))
        twin = replace(monitor, executor=impatient).first_run(files, environment)
        if _outcome(twin, monitor.spec) == _outcome(attempt, monitor.spec):
            return twin
    return attempt.model_copy(update={"live": True})


def _run_once(files: ProjectFiles, environment: Environment, monitor: Monitor) -> Attempt:
    """No confirming run may follow, so nothing watches the program until it has crashed."""
    if not monitor.spec.adds_tests or environment.error:
        return monitor.run(files, environment, "crash")
    alone = monitor.program_alone(files, environment, "crash")
    return monitor.with_its_tests(alone, files, environment) if alone.stage == "finished" else alone


def _outcome(attempt: Attempt, spec: Spec) -> tuple[object, ...]:
    """A test runner prints how long it took, so the tests' outcomes stand in for its output."""
    execution = attempt.execution
    assert execution is not None
    results = "" if execution.tests and not spec.adds_tests else execution.results
    crash = execution.crash and (execution.crash.exception, execution.crash.place)
    tests, unmet = execution.tests and execution.tests.outcomes, [check.name for check in attempt.unmet]
    return attempt.stage, results, execution.written, crash, tests, unmet
