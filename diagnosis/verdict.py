"""The verdict: one pure function of the evidence. The terminal, the app, JSON and the README only word it."""

from dataclasses import dataclass, replace

from ..judging.assurance import falls_short, shown_by
from ..judging.caveats import about_unexecuted, caveats, pins_in
from ..judging.outputs import without
from ..state.history import History
from ..state.run import Delivery, StopReason, Update
from ..state.shown import Shown
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .shortfalls import shortfalls


@dataclass(frozen=True)
class Verdict:
    succeeds: bool
    stop_reason: StopReason
    unmet: list[str]
    shown: Shown
    caveats: list[str]
    pins: list[str]

    def as_update(self) -> Update:
        status = "verified" if self.succeeds else "failed"
        return {
            "status": status,
            "stop_reason": self.stop_reason,
            "unmet": self.unmet,
            "pins": self.pins,
            **dict(self.shown),
        }


def verdict_on(
    delivery: Delivery, stop_reason: StopReason, files: ProjectFiles, spec: Spec, history: History
) -> Verdict:
    attempt = history.attempt(delivery.attempt)
    shown = shown_by(attempt, delivery.verified, spec, history)
    doubts = caveats(attempt, without(files, delivery.outdated), spec, history)
    doubts += about_unexecuted(delivery.unexecuted) + delivery.lock_to_do
    unmet = shortfalls(attempt, files, spec, history)
    verdict = Verdict(delivery.verified, stop_reason, unmet, shown, doubts, pins_in(attempt, history))
    if delivery.verified and falls_short(shown.assurance, spec.options.require):
        too_low = f"It passed, but its assurance is '{shown.assurance}', and '{spec.options.require}' is required."
        return replace(verdict, succeeds=False, stop_reason="assurance_too_low", unmet=[too_low])
    return verdict
