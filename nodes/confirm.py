"""Pick the best attempt, and run exactly those files again with no instrumentation."""

import os

from ..judging.ranking import current
from ..judging.trial import try_project
from ..state.attempt import Attempt
from ..state.project import Tree
from ..state.run import Delivery, RunState, Update
from ..threads import in_background
from .services import Services

_ASIDE = "sample-output"
_WORTH_A_SECOND_CORE_SECONDS = 0.5


def confirm(state: RunState, services: Services) -> Update:
    if state.awaits_draft:
        return {}
    best = current(state)
    if not best.passed:
        outputs = best.execution.written if best.execution and state.generated else {}
        delivery = Delivery(attempt=best.number, verified=False, outputs=outputs, criteria=state.criteria)
        return {"delivery": delivery, "stop_reason": state.stop_reason or "max_iterations"}
    again, rerun = _run_again(best, state, services)
    if not again.passed:
        failed = again.model_copy(update={"confirmation": True, "repair": best.repair})
        return {"attempts": [*state.attempts, failed], "delivery": None}
    delivery = Delivery(attempt=best.number, verified=True, criteria=state.criteria)
    update: Update = {"stop_reason": "already_works" if state.task == "fix" and best.number == 1 else "verified"}
    if rerun:
        return update | _with_outputs(delivery, _outputs(again, state, services), rerun, state)
    return update | {"delivery": delivery}


def _run_again(best: Attempt, state: RunState, services: Services) -> tuple[Attempt, Attempt | None]:
    """A clean run and, because the user's first run will find its output already there, a run with that output."""

    def run(outputs: Tree) -> Attempt:
        return try_project(services.files(best.project, outputs), best.environment, state, services.executor, "off")

    # Most programs write the same bytes every time, so the second run need not wait for the first.
    likely = _outputs(best, state, services) if _may_run_twice_at_once(best, services) else {}
    ahead = in_background(lambda: run(likely) if likely else None)
    again, rerun = run({}), ahead.result()
    outputs = _outputs(again, state, services) if again.passed else {}
    if outputs != likely:
        rerun = run(outputs) if outputs else None
    return again, rerun


def _outputs(attempt: Attempt, state: RunState, services: Services) -> Tree:
    written = attempt.execution.written if attempt.execution and state.generated else {}
    files = services.files(attempt.project)
    return {path: file for path, file in written.items() if path not in files}


def _may_run_twice_at_once(attempt: Attempt, services: Services) -> bool:
    """Only where each run has ports of its own, and time to spare."""
    settings, seconds = services.settings, attempt.execution.seconds if attempt.execution else 0
    apart = services.executor.environments.isolation == "bubblewrap" and not settings.allow_network
    return apart and len(os.sched_getaffinity(0)) > 1 and _WORTH_A_SECOND_CORE_SECONDS < seconds < settings.timeout / 4


def _with_outputs(delivery: Delivery, outputs: Tree, rerun: Attempt, state: RunState) -> Update:
    written_once = [check.criterion for check in rerun.unmet if check.criterion.kind == "file"]
    if rerun.stage == "finished" and len(written_once) == len(rerun.unmet):
        criteria = [criterion for criterion in state.criteria if criterion not in written_once]
        return {"delivery": delivery.model_copy(update={"outputs": outputs, "criteria": criteria})}
    aside = {f"{_ASIDE}/{path}": file for path, file in outputs.items()}
    warning = f"It passes only where its earlier output is absent, so the files it wrote are in {_ASIDE}/."
    return {"delivery": delivery.model_copy(update={"outputs": aside}), "warnings": state.warned(warning)}
