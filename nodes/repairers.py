"""Where a repair can come from. Each gives the state's update, or None to let the next one try."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from ..authoring.repairing import model_repair, redraft
from ..judging.ranking import current
from ..llm.caller import GaveUp, NoUsableReply, OutOfTokens
from ..repair.lesson_reuse import hints_from
from ..repair.proposals import Proposer
from ..repair.stalls import Tactic, next_tactic
from ..services import Services
from ..state.attempt import Attempt, Refusal
from ..state.policy import Repairer
from ..state.run import RunState, StopReason, Update
from ..store.lessons import RatedLesson


@dataclass
class Turn:
    """One step of the feedback node. Its state gains what searches find."""

    state: RunState
    services: Services
    stop_reason: StopReason = "no_repair_found"
    """If no repairer has anything."""

    @cached_property
    def base(self) -> Attempt:
        return current(self.state.attempts, self.state.options)

    @cached_property
    def lessons(self) -> list[RatedLesson]:
        known = self.services.lessons.all() if self.state.options.policy.learns else []
        return [rated for rated in known if rated.standing > 0]

    @property
    def proposer(self) -> Proposer:
        return Proposer(self.state.spec, self.state.history, self.services.blobs, self.services.observer)

    @property
    def has_strong_model(self) -> bool:
        return self.services.settings.strong_endpoint is not None

    def search_for_a_pin(self) -> bool:
        """Whether there was anything left to search."""
        if found := self.state.job.search_for_a_pin(self.base, self.state, self.services):
            self.state = self.state.model_copy(update={"references": [*self.state.references, found]})
        return found is not None

    def ask_the_model(self, tactic: Tactic, hints: list[str]) -> Update:
        state, services, spent = self.state, self.services, {"iterations": self.state.iterations + 1}
        if tactic == "redraft":
            return spent | {"repair": redraft(self.base, state.diagnoses, strong=self.has_strong_model)}
        files = services.files(self.base.project)
        try:
            repair = model_repair(services.caller, self.base, files, state.spec, state.history, tactic, hints)
        except GaveUp as reason:
            return spent | self._objecting(str(reason))
        except NoUsableReply as error:
            return spent | state.refusing(None, str(error))
        return spent | {"repair": repair}

    def _objecting(self, reason: str) -> Update:
        """The judge hears an objection to a generated test, once. Any other is for the user to settle."""
        state = self.state
        failing = [check for check in self.base.unmet if check.criterion.kind == "test" and check.criterion.disputable]
        ruling = state.suite.ruling(failing[0].name) if failing else None
        if not failing or failing[0].name in state.suite.objections or (ruling and ruling.by == "user"):
            return state.refusing(None, reason, gave_up=True)
        checks = [one.model_copy(update={"disputed": True}) if one in failing else one for one in self.base.checks]
        attempts = [one.model_copy(update={"checks": checks}) if one is self.base else one for one in state.attempts]
        suite = state.suite.model_copy(update={"objections": state.suite.objections | {failing[0].name: reason}})
        return state.refusing(None, f"it held the test to be wrong: {reason}") | {"attempts": attempts, "suite": suite}


def _known(turn: Turn) -> Update | None:
    """A lesson's or a rule's."""
    repair = turn.proposer.next_repair(turn.lessons)
    return {"repair": repair} if repair else None


def _known_after_a_search(turn: Turn) -> Update | None:
    """The releases on the way to a pin may warn of what to migrate to."""
    return _known(turn) if turn.state.job.searches_before_a_pin and turn.search_for_a_pin() else None


def _model(turn: Turn) -> Update | None:
    if not turn.state.options.use_model:
        return None
    last = turn.state.history.tries()[-1:]
    if any(isinstance(one, Refusal) and one.gave_up for one in last) and turn.state.iterations > turn.state.steered_at:
        turn.stop_reason = "gave_up"
        return None
    tactic = _tactic(turn)
    if tactic == "redraft" and turn.state.spare_drafts and turn.state.spec.coder.redrafts:
        return turn.ask_the_model(tactic, []) | {"iterations": turn.state.iterations}  # its request has been counted
    if turn.state.out_of_iterations or tactic == "stop":
        turn.stop_reason = "max_iterations" if turn.state.out_of_iterations else "stalled"
        return None
    try:
        return turn.ask_the_model(tactic, hints_from(turn.lessons, turn.base))
    except OutOfTokens:
        turn.stop_reason = "max_tokens"
        return None


def _tactic(turn: Turn) -> Tactic:
    """A new draft would lose what the user has edited."""
    state = turn.state
    is_edited = any(attempt.origin == "user" for attempt in state.attempts)
    may_redraft = state.options.policy.escalates and state.job.from_scratch and not (is_edited or turn.has_strong_model)
    if may_redraft and turn.services.profile("feedback").redrafts:
        return "redraft"
    return next_tactic(state.history, state.spec, state.iterations - state.steered_at, turn.has_strong_model)


def _pin(turn: Turn) -> Update | None:
    while not (pin := turn.proposer.fallback_pin()):
        if not turn.search_for_a_pin():
            return None
    return {"repair": pin}


REPAIRERS: dict[Repairer, Callable[[Turn], Update | None]] = {
    "known": _known,
    "known after a search": _known_after_a_search,
    "model": _model,
    "pin": _pin,
}
