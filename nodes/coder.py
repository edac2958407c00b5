"""Execute: write the first draft, or apply one repair."""

from contextlib import suppress
from dataclasses import replace

from ..authoring.drafting import Drafter
from ..jobs.applying import applied
from ..llm.caller import AwaitsTools, GaveUp, NoUsableReply, OutOfTokens
from ..llm.request import USUAL_REPLY_CAP
from ..services import Services
from ..state.conversation import Turn
from ..state.observer import Observer
from ..state.run import RunState, Update, Usage
from .sandbox import installing_for_tests

# Neither branch knows what the other spends, so the budget must have room for both, with their prompts.
_TOKENS_FOR_BOTH = 4 * USUAL_REPLY_CAP


def coder(state: RunState, services: Services) -> Update:
    if state.repair is not None:
        return applied(state.repair, state.spec, state, services)
    services.caller.take_over(state.early_turns)
    with installing_for_tests(state, services):
        return state.job.first_try(state, services)


def early_draft(state: RunState, services: Services) -> list[Turn]:
    """The coder's branch beside the tester's. It stops at a tool call, and the coder's own step takes over."""
    left = state.options.max_tokens - state.usage.tokens
    may_go_ahead = left >= _TOKENS_FOR_BOTH and services.profile("coder").answers_in_parallel
    if not may_go_ahead or services.stop_if_impossible(state.kind):
        return []
    models = services.caller.models.beside("coder", _InTurn(services))
    caller = replace(
        services.caller, models=models, step=state.step + 2, usage=Usage(), max_tokens=left, calls=[], turns=[]
    )
    with suppress(NoUsableReply, OutOfTokens, AwaitsTools, GaveUp):  # the next step meets the same replies
        Drafter(caller, state.spec).draft(services.files(state.project))
    return caller.turns


class _InTurn(Observer):
    """One reply is shown at a time."""

    def __init__(self, services: Services) -> None:
        self._observer, self._floor, self._has_begun = services.observer, services.floor, False
        self.wants_text = services.observer.wants_text

    def note(self, text: str) -> None:
        self._observer.note(text)

    def text(self, reply_so_far: str) -> None:
        if self._floor.locked():
            return
        if not self._has_begun:
            self._has_begun = True
            self._observer.started("coder")
        self._observer.text(reply_so_far)
