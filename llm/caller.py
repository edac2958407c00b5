"""The model calls of one step: without secrets, within the budget, journalled, and asked again if need be."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Protocol, TypeVar

from ..masking.mask import Mask
from ..state.call import Call
from ..state.project import digest_of
from ..state.run import Usage
from .models import Models
from .prompt import estimated_tokens, size_of
from .request import LARGEST_REPLY_CAP, ModelRequest, RequestRefused
from .structured import Parsed, parse_object, without_thoughts

Accepted = TypeVar("Accepted")

TRIES = 3
# Each reply that is cut off is paid for and lost, so the cap grows in few steps.
_CAP_GROWTH = 4


class OutOfTokens(Exception):
    """The next call would not fit the run's token budget."""


class NoUsableReply(Exception):
    """The model was asked `TRIES` times. The message says what was wrong with its last reply."""


NO_ANSWER = (NoUsableReply, OutOfTokens, RequestRefused)
"""What a run can go on after, when the role is the tester or the judge. An outage stops it, to be resumed."""


class Journal(Protocol):
    def find_call(self, step: int, index: int, request: str) -> Call | None: ...

    def record_call(self, call: Call) -> None: ...


def _thought_to_the_cap(call: Call) -> bool:
    """Few servers count thinking apart, so it is told by the tokens that the answer does not account for."""
    reached_cap = call.finish_reason == "length" and 0 < call.reply_cap * 0.9 <= call.completion_tokens
    return reached_cap and estimated_tokens(len(without_thoughts(call.reply))) < call.completion_tokens / 2


def _only_thought(call: Call) -> bool:
    return call.finish_reason == "length" and not without_thoughts(call.reply).strip()


@dataclass
class Caller:
    models: Models
    journal: Journal
    step: int
    usage: Usage
    max_tokens: int
    mask: Callable[[], Mask]
    calls: list[Call] = field(default_factory=list)

    def ask(self, request: ModelRequest) -> Call:
        """The model gets placeholders for secrets, and its reply gets the secrets back."""
        mask = self.mask().knowing("\n".join(section.text for section in request.prompt.sections))
        call = self._ask_with_room_to_think(replace(request, prompt=request.prompt.masked(mask)))
        in_json = request.schema is not None
        reply, *others = (mask.restore(text, in_json) for text in (call.reply, *call.other_replies))
        return call.model_copy(update={"reply": reply, "other_replies": others})

    def _ask_with_room_to_think(self, request: ModelRequest) -> Call:
        """When thinking uses up the reply cap, the same is asked with a larger one."""
        while True:
            cap = self.models.largest_cap_so_far(request)
            call = self._ask_once(replace(request, reply_cap=cap))
            # A cap below the one asked for means that the budget or the endpoint allows no more.
            if not (_thought_to_the_cap(call) and cap <= call.reply_cap < LARGEST_REPLY_CAP):
                if _only_thought(call):
                    warning = f"{call.model} spent a whole reply on thinking; try a lower --reasoning-effort."
                    self.calls[-1] = call.model_copy(update={"warnings": [*call.warnings, warning]})
                return call
            request = replace(request, reply_cap=min(call.reply_cap * _CAP_GROWTH, LARGEST_REPLY_CAP))
            self.models.observer.note(f"Thinking used up {call.reply_cap:,} tokens; asking again with more room.")

    def _ask_once(self, request: ModelRequest) -> Call:
        """A step that runs again after a crash gets its finished calls back from the journal."""
        messages = request.prompt.messages()
        digest = digest_of("\0".join([request.role, *(message.content for message in messages)]).encode())[:16]
        call = self.journal.find_call(self.step, len(self.calls), digest)
        if call is None:
            left = self.max_tokens - self.usage.tokens - estimated_tokens(size_of(messages))
            if left <= 0:
                raise OutOfTokens("The token budget is spent.")
            capped = replace(request, reply_cap=min(request.reply_cap, request.longest_reply, left))
            call = self.models.call(capped, self.step, len(self.calls), digest)
            self.journal.record_call(call)
        self.calls.append(call)
        self.usage = self.usage.plus(call.prompt_tokens, call.completion_tokens)
        return call

    def ask_for(self, schema: type[Parsed], request: ModelRequest) -> Parsed:
        return self.ask_and_accept(schema, request, lambda found: found)

    def ask_and_accept(
        self, schema: type[Parsed], request: ModelRequest, accept: Callable[[Parsed], Accepted]
    ) -> Accepted:
        """`accept` may correct or convert the object, or raise ValueError with the reason to ask again.

        A request's own schema, which may ask for fewer fields, is the one that goes out.
        """
        asking = replace(request, schema=request.schema or schema)
        for _ in range(TRIES):
            call = self.ask(asking)
            try:
                if _only_thought(call):
                    raise ValueError("your thinking left no room for the answer, so think less")
                if call.cut_off:
                    raise ValueError("it was cut off, so keep it shorter")
                return accept(parse_object(call.reply, schema))
            except ValueError as error:
                problem = str(error)
            asking = replace(asking, prompt=request.prompt.plus(f"Your last reply was unusable: {problem}. Try again."))
        raise NoUsableReply(f"The {request.role}'s reply was unusable {TRIES} times: {problem}.")
