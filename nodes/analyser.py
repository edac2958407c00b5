"""Analyse: reduce an attempt's output to a short failure, and gather evidence."""

from ..diagnosis.analysis import diagnose, needs_permission, with_observations
from ..judging.ranking import in_hand
from ..services import Services
from ..state.run import RunState, Update


def analyser(state: RunState, services: Services) -> Update:
    attempt = in_hand(state.attempts, state.options)
    if not state.job.confirms:  # its one run had no probe
        attempt = with_observations(attempt, services.files(attempt.project), services.monitor(state))
    diagnosis, reference = diagnose(attempt, services.files(attempt.project), state.history, services.monitor(state))
    others = [known for known in state.diagnoses if known.attempt != diagnosis.attempt]
    return {
        "diagnoses": [*others, diagnosis],
        "references": [*state.references, reference] if reference else state.references,
        "stop_reason": "needs_permission" if needs_permission(diagnosis, state.attempts, state.spec) else "",
    }
