"""Running the attempt that passed again, exactly as it will be delivered and with no instrumentation."""

import os
from dataclasses import dataclass

from ..sandbox.executor import Executor
from ..state.attempt import Attempt, Criterion
from ..state.project import Tree
from ..state.run import Delivery
from ..threads import in_background
from ..workspace.files import Bodies, ProjectFiles
from .monitor import Monitor

_ASIDE = "sample-output"
_WORTH_A_SECOND_CORE_SECONDS = 0.5


@dataclass(frozen=True)
class Confirmation:
    clean: Attempt
    outputs: Tree
    """What the clean run wrote, which is delivered with a generated project."""
    with_outputs: Attempt | None
    """The user's first run will find that output already there."""

    def delivery(self, number: int, criteria: list[Criterion]) -> tuple[Delivery, list[str]]:
        """With its warnings."""
        delivery = Delivery(attempt=number, verified=True, criteria=criteria)
        rerun = self.with_outputs
        if rerun is None:
            return delivery, []
        written_once = [check.criterion for check in rerun.unmet if check.criterion.kind == "file"]
        if rerun.stage == "finished" and len(written_once) == len(rerun.unmet):
            kept = [criterion for criterion in criteria if criterion not in written_once]
            return delivery.model_copy(update={"outputs": self.outputs, "criteria": kept}), []
        aside = {f"{_ASIDE}/{path}": file for path, file in self.outputs.items()}
        warning = f"It passes only where its earlier output is absent, so the files it wrote are in {_ASIDE}/."
        return delivery.model_copy(update={"outputs": aside}), [warning]


def run_again(best: Attempt, bodies: Bodies, monitor: Monitor) -> Confirmation:
    files = ProjectFiles(best.project, bodies)

    def run(outputs: Tree) -> Attempt:
        return monitor.run(ProjectFiles(best.project, bodies, outputs), best.environment, "off")

    def outputs_of(attempt: Attempt) -> Tree:
        if not (monitor.spec.generated and attempt.passed):
            return {}
        return {path: file for path, file in attempt.written.items() if path not in files}

    # Most programs write the same bytes every time, so the second run need not wait for the first.
    likely = outputs_of(best) if _may_run_twice_at_once(best, monitor.executor) else {}
    ahead = in_background(lambda: run(likely) if likely else None)
    clean, rerun = run({}), ahead.result()
    outputs = outputs_of(clean)
    if outputs != likely:
        rerun = run(outputs) if outputs else None
    return Confirmation(clean, outputs, rerun)


def _may_run_twice_at_once(attempt: Attempt, executor: Executor) -> bool:
    """Only where each run has ports of its own, and time to spare."""
    settings, seconds = executor.settings, attempt.execution.seconds if attempt.execution else 0
    apart = executor.environments.isolation == "bubblewrap" and not settings.allow_network
    return apart and len(os.sched_getaffinity(0)) > 1 and _WORTH_A_SECOND_CORE_SECONDS < seconds < settings.timeout / 4
