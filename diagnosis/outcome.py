"""What is reported of the attempt that a run ends with."""

from typing import Any

from ..judging.assurance import falls_short, shown_by
from ..judging.caveats import about_unexecuted, caveats, pins_in
from ..judging.layout import tests_to_deliver
from ..judging.outputs import without
from ..kinds.catalogue import KINDS
from ..state.history import History
from ..state.paths import runs_tests
from ..state.run import Delivery
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from ..workspace.handover import line_to_try_functions, run_line
from .shortfalls import shortfalls


def concluded(delivery: Delivery, files: ProjectFiles, spec: Spec, history: History) -> tuple[Delivery, dict[str, Any]]:
    """The delivery with its tests and what it showed, and the result's fields."""
    attempt = history.attempt(delivery.attempt)
    shown, tests = shown_by(attempt, delivery.verified, spec, history), tests_to_deliver(attempt, files, spec)
    doubts = caveats(attempt, without(files, delivery.outdated), spec, history)
    doubts += about_unexecuted(delivery.unexecuted) + delivery.lock_to_do
    fields: dict[str, Any] = {
        "status": "verified" if delivery.verified else "failed",
        "unmet": shortfalls(attempt, files, spec, history),
        "assurance": shown.assurance,
        "checks": shown.checks,
        "pins": pins_in(attempt, history),
    }
    if delivery.verified and falls_short(shown.assurance, spec.options.require):
        unmet = f"It passed, but its assurance is '{shown.assurance}', and '{spec.options.require}' is required."
        fields |= {"status": "failed", "stop_reason": "assurance_too_low", "unmet": [unmet]}
    start = spec.program_only().command
    is_its_use = start not in ("", run_line(attempt.project.entry_point, "")) and not runs_tests(start)
    usage = [start] if is_its_use or (start and spec.generated) else KINDS[spec.kind].usage(files, attempt.use)
    if spec.functions:
        usage = [line_to_try_functions(attempt.project.entry_point)]
    return delivery.model_copy(update={"usage": usage, "shown": shown, "tests": tests, "caveats": doubts}), fields
