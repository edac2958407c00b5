"""Analyse: reduce an attempt's output to a short failure, and gather evidence."""

from ..dependencies.resolving import workable_requirements
from ..diagnosis.evidence import evidence_for
from ..diagnosis.failures import describe
from ..diagnosis.older_releases import search_older_releases
from ..diagnosis.remedies import remedy_for
from ..judging.ranking import current
from ..state.diagnosis import Diagnosis
from ..state.run import RunState, Update
from .services import Services


def analyser(state: RunState, services: Services) -> Update:
    attempt, executor = state.latest, services.executor
    files = services.files(attempt.project)
    failure = describe(attempt, files)
    in_play = current(state).number == attempt.number or (attempt.repair and attempt.repair.origin != "model")
    workable = workable_requirements(attempt, files, state, executor.environments) if in_play else []
    untried_extra = workable and not attempt.environment.error
    if in_play and state.options.adaptive and not workable:
        failure = failure.model_copy(update={"remedy": remedy_for(failure, attempt, files, state, services.settings)})
    may_be_drift = in_play and not (failure.remedy or untried_extra)
    if may_be_drift and (reference := search_older_releases(attempt, failure, files, state, executor)):
        state = state.model_copy(update={"references": [*state.references, reference]})
    evidence = (
        evidence_for(attempt, failure, files, state, executor.environments) if state.options.uses("evidence") else []
    )
    diagnosis = Diagnosis(attempt=attempt.number, failure=failure, evidence=evidence, workable=workable)
    blocked = failure.remedy and current(state).number == attempt.number and not state.hints
    return {
        "diagnoses": [*(known for known in state.diagnoses if known.attempt != attempt.number), diagnosis],
        "references": state.references,
        "stop_reason": "needs_permission" if blocked else "",
    }
