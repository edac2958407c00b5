"""Plan: choose one repair. What needs no model is tried first, and a version pin last."""

from contextlib import suppress
from functools import partial

from ..authoring.repairing import model_repair, redraft
from ..diagnosis.older_releases import search_for_a_pin
from ..judging.hazards import wants_hardening
from ..judging.ranking import current
from ..llm.caller import NoUsableReply, OutOfTokens
from ..llm.request import RequestRefused
from ..repair.lesson_reuse import hints_from
from ..repair.proposals import Proposer
from ..repair.stalls import Tactic, next_tactic
from ..state.run import RunState, StopReason, Update
from ..store.lessons import RatedLesson
from ..upgrading.holding_back import held_back
from .services import Services


def feedback(state: RunState, services: Services) -> Update:
    if current(state.attempts, state.options).passed:
        return _harden(state, services)
    lessons = [rated for rated in services.lessons.all() if rated.standing > 0] if state.options.uses("lessons") else []
    if repair := _proposer(state, services).next_repair(lessons):
        return {"repair": repair}
    is_worth_a_search = _may_be_between_libraries(state) or _lacks_the_releases_between(state)
    if is_worth_a_search and (searched := _with_a_pin_search(state, services)):
        state = searched
        if repair := _proposer(state, services).next_repair(lessons):
            return {"repair": repair, "references": state.references}
    return {"references": state.references} | _by_the_model_or_a_pin(state, services, lessons)


def _by_the_model_or_a_pin(state: RunState, services: Services, lessons: list[RatedLesson]) -> Update:
    has_strong_model = services.settings.strong_endpoint is not None
    tactic = next_tactic(state.history, state.spec, state.iterations - state.steered_at, has_strong_model)
    if state.options.use_model and not has_strong_model and _drafts_better_than_it_repairs(state, services):
        tactic = "redraft"
    stop: StopReason
    if not state.options.use_model:
        stop = "no_repair_found"
    elif state.out_of_iterations:
        stop = "max_iterations"
    elif tactic == "stop":
        stop = "stalled"
    else:
        try:
            return {"iterations": state.iterations + 1} | _ask_model(state, services, tactic, lessons)
        except OutOfTokens:
            stop = "max_tokens"
    if state.upgrade:  # so that what the model migrated is kept
        state = _with_a_pin_search(state, services) or state
    while not (pin := _proposer(state, services).fallback_pin()):
        if (searched := _with_a_pin_search(state, services)) is None:
            return {"stop_reason": stop, "references": state.references}
        state = searched
    return {"repair": pin, "references": state.references}


def _drafts_better_than_it_repairs(state: RunState, services: Services) -> bool:
    """A tiny model does. A new draft would lose what the user has edited, though."""
    is_edited = any(attempt.origin == "user" for attempt in state.attempts)
    may_redraft = state.generated and state.options.uses("stalls") and not is_edited
    return may_redraft and services.caller.models.is_tiny("feedback")


def _proposer(state: RunState, services: Services) -> Proposer:
    return Proposer(state.spec, state.history, services.blobs, services.observer)


def _may_be_between_libraries(state: RunState) -> bool:
    """Then the project may have no code to migrate, and a model would be asked in vain."""
    crash = current(state.attempts, state.options).crash
    return state.options.use_model and bool(crash and crash.frames and not crash.frames[-1].own)


def _lacks_the_releases_between(state: RunState) -> bool:
    """An upgrade may skip the very releases whose warnings say what to migrate to."""
    return state.spec.upgrades and (len(state.references) == 1 or not state.options.use_model)


def _with_a_pin_search(state: RunState, services: Services) -> RunState | None:
    best = current(state.attempts, state.options)
    search = partial(held_back, upgrade=state.upgrade) if state.upgrade else search_for_a_pin
    found = search(best, services.files(best.project), state.history, services.monitor(state))
    return state.model_copy(update={"references": [*state.references, found]}) if found else None


def _ask_model(state: RunState, services: Services, tactic: Tactic, lessons: list[RatedLesson]) -> Update:
    base = current(state.attempts, state.options)
    if tactic == "redraft":
        return {"repair": redraft(base, state.diagnoses, strong=services.settings.strong_endpoint is not None)}
    files, hints = services.files(base.project), hints_from(lessons, base)
    try:
        environments = services.executor.environments
        repair = model_repair(services.caller, base, files, state.spec, state.history, tactic, hints, environments)
        return {"repair": repair}
    except NoUsableReply as error:
        return state.refusing(None, str(error))


def _harden(state: RunState, services: Services) -> Update:
    """Whatever goes wrong here, the attempt that passed is still delivered."""
    best = current(state.attempts, state.options)
    if wants_hardening(best, state.spec, state.history) and not state.out_of_iterations:
        with suppress(OutOfTokens, RequestRefused):
            return {"iterations": state.iterations + 1} | _ask_model(state, services, "plain", [])
    return {"stop_reason": "verified"}
