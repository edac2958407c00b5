"""The coder never sees the tests, so it can write the first draft while the tester is still at work."""

import threading
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace

from ..authoring.drafting import Drafter
from ..llm.caller import NoUsableReply, OutOfTokens
from ..llm.request import USUAL_REPLY_CAP
from ..state.observer import Observer
from ..state.run import RunState
from ..threads import in_background
from .services import Services

# Neither call knows what the other spends, so the budget must have room for both, with their prompts.
_TOKENS_FOR_BOTH = 4 * USUAL_REPLY_CAP


@contextmanager
def drafting_meanwhile(state: RunState, services: Services) -> Iterator[None]:
    """The calls are journalled as the next step's. The coder then finds them there, as it does after a crash."""
    if not _is_worth_it(state, services):
        yield
        return
    observer = _Second(services.observer)
    models = services.caller.models.beside("coder", observer)
    caller = replace(services.caller, models=models, step=services.caller.step + 1, calls=[])
    drafting = in_background(lambda: Drafter(caller, state.spec).draft(services.files(state.project)))
    try:
        yield
    except Exception:
        wait([drafting])  # the reply is paid for, and a resumed run will use it
        raise
    observer.has_the_floor.set()
    with suppress(NoUsableReply, OutOfTokens):
        drafting.result()


def _is_worth_it(state: RunState, services: Services) -> bool:
    """A review may change the plan, and a small model's server most likely answers one call at a time."""
    if not (state.generated and state.awaits_draft) or state.options.review:
        return False
    has_room = state.options.max_tokens - state.usage.tokens >= _TOKENS_FOR_BOTH
    return has_room and not services.caller.models.is_small("coder", strong=False)


@dataclass
class _Second(Observer):
    """One reply is shown at a time."""

    first: Observer
    has_the_floor: threading.Event = field(default_factory=threading.Event)

    def __post_init__(self) -> None:
        self.wants_text = self.first.wants_text

    def note(self, text: str) -> None:
        self.first.note(text)

    def text(self, reply_so_far: str) -> None:
        if self.has_the_floor.is_set():
            self.first.text(reply_so_far)
