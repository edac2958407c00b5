"""A model at an endpoint: one answer for each request, through refusals, outages and small contexts."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from time import sleep
from typing import Any

from ..state.call import Message
from ..state.errors import UnavailableError
from ..state.observer import Observer
from ..state.project import digest_of
from ..state.text import storable, without_secrets
from .answer import Answer
from .api_failures import ApiFailure, empty_reply
from .code_blocks import has_moved_on
from .dialect import Dialect
from .efforts import nearest_effort
from .prompt import Prompt, size_of
from .reply_caps import SMALLEST_REPLY_CAP, cap_beside_prompt
from .request import ModelRequest, RequestRefused, ToolsRefused
from .tool_schemas import described
from .transport import Transport
from .truncation import truncation_of

_BACKOFF_SECONDS = (0.5, 1, 2, 4)
# Most limits are counted by the minute, so these add up to more than one.
_RATE_LIMIT_SECONDS = (5, 10, 20, 40)
_LONGEST_WAIT_SECONDS = 300
_MOST_REQUESTS = 48
_FEWEST_CHARACTERS_A_TOKEN = 3
_BLAMES_TOOLS = re.compile(r"tool|function", re.IGNORECASE)
_BLAMES_THOUGHTS = re.compile(r"signature|encrypted|thinking.? block", re.IGNORECASE)


@dataclass(frozen=True)
class Exchange:
    """What was finally sent, the answer, and warnings for the user."""

    messages: list[Message]
    reply_cap: int
    answer: Answer
    warnings: list[str]


def _may_pass(failure: ApiFailure, waited_for: list[ApiFailure]) -> bool:
    return failure.kind == "rate limit" and len(waited_for) < len(_RATE_LIMIT_SECONDS)


@dataclass
class Connection:
    transport: Transport
    model: str
    observer: Observer
    dialects: Path
    """The folder where what worked is remembered."""
    reasoning_effort: str | None = None
    prompt_limit: int | None = None
    load_prompt_cache: Callable[[str], None] | None = None
    """Called with a role's instructions, before each request."""
    caveats: list[str] = field(default_factory=list)
    is_llama_cpp: bool = False
    """It can count tokens as it writes, and stops when SAGE hangs up. Others give their counts only at the end."""
    dialect: Dialect = field(init=False)
    _is_guessing: bool = False
    """Whether empty replies or server errors changed the dialect. An outage sends those, so it is not remembered."""
    _refused_efforts: tuple[str, ...] = ()
    _effort_warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        # Some models take a temperature at one effort and refuse it at another.
        digest = digest_of(f"{self.transport.base_url} {self.model} {self.reasoning_effort}".encode())
        self._dialect_file = self.dialects / f"{digest[:16]}.json"
        try:
            self.dialect = Dialect.model_validate_json(self._dialect_file.read_bytes())
        except (OSError, ValueError):
            self.dialect = Dialect.first_guess(self.transport.base_url, self.transport.is_makers_api)

    def complete(self, request: ModelRequest) -> Exchange:
        if self.load_prompt_cache:
            self.load_prompt_cache(request.prompt.messages()[0].content)
        before = self.dialect.model_copy()
        try:
            exchange = self._ask_until_answered(request)
        except UnavailableError:
            self.dialect = before  # no change helped, so none was needed
            raise
        if self.dialect != before and not self._is_guessing:
            self._remember()
        return exchange

    def _ask_until_answered(self, request: ModelRequest) -> Exchange:
        waited_for: list[ApiFailure] = []
        warnings: list[str] = []
        prompt_tokens = completion_tokens = 0
        wanted_cap = request.reply_cap
        for _ in range(_MOST_REQUESTS):
            messages = request.prompt.messages(self.prompt_limit)
            body = self._body(request)
            cap = body[self.dialect.cap_field]
            outcome = self._send(request, messages, body)
            if isinstance(outcome, Answer):
                self.is_llama_cpp |= outcome.from_llama_cpp
                # An answer to a truncated prompt is paid for, though it is not used.
                prompt_tokens += outcome.prompt_tokens
                completion_tokens += outcome.completion_tokens
                if not self._shrink_if_truncated(messages, outcome, request.prompt, warnings):
                    answer = replace(outcome, prompt_tokens=prompt_tokens, completion_tokens=completion_tokens)
                    return Exchange(messages, cap, answer, [*self._effort_warnings, *warnings])
            elif outcome.kind == "overflow":
                request = replace(request, reply_cap=self._make_room(outcome, request, messages, cap) or wanted_cap)
            elif SMALLEST_REPLY_CAP <= outcome.affordable_cap < cap and not _may_pass(outcome, waited_for):
                wanted_cap = outcome.affordable_cap
                request = replace(request, reply_cap=wanted_cap)
                what = "rate limit" if outcome.kind == "rate limit" else "credit"
                warnings.append(f"The {what} at {self.transport.base_url} is low, so replies had to be shorter.")
            elif simpler := self._simpler(outcome, request, body):
                request = simpler
            elif not self._adapt(outcome, request, body):
                self._wait(outcome, request, body, waited_for)
        raise self._unavailable(outcome.sentence if isinstance(outcome, ApiFailure) else warnings[-1])

    def _body(self, request: ModelRequest) -> dict[str, Any]:
        takes_format = not request.tools or request.must_reply or self.dialect.takes_format_with_tools
        body = self.dialect.body(request.schema if takes_format else None, request.reply_cap, request.temperature)
        if request.tools:
            body["tools"] = list(map(described, request.tools))
            body |= {"tool_choice": "none"} if request.must_reply else {}
        if self.reasoning_effort:
            body["reasoning_effort"] = self.reasoning_effort
        if (
            request.wanted_files
            and not request.tools
            and self.is_llama_cpp
            and self.dialect.streams
            and self.dialect.takes_timings
        ):
            body["timings_per_token"] = True
            if request.choices > 1 and self.dialect.takes_choices:
                body["n"] = request.choices
        return body

    def _streams(self, body: dict[str, Any]) -> bool:
        return self.dialect.streams and (self.observer.wants_text or "timings_per_token" in body)

    def _show(self, text: str) -> None:
        if self.observer.wants_text:
            self.observer.text(self._scrub(text))

    def _send(self, request: ModelRequest, messages: list[Message], body: dict[str, Any]) -> Answer | ApiFailure:
        on_text = self._show if self._streams(body) else None
        moved_on = partial(has_moved_on, wanted=request.wanted_files, explains_first=request.explains_first)
        is_enough = moved_on if "timings_per_token" in body else None
        try:
            answer = self.transport.send(self.model, request.role, messages, body, on_text, is_enough)
        except Exception as error:
            return self.transport.failure_of(error, self.model)
        if answer.refusal or (answer.finish_reason == "content_filter" and not answer.text):
            reason = answer.refusal or "its content filter fired."
            return ApiFailure("fatal", f"The model refused the request: {reason}")
        if not (answer.text.strip() or answer.tool_calls or request.prompt.turns) and answer.finish_reason != "length":
            return empty_reply(self.transport.base_url)
        return replace(
            answer,
            text=self._scrub(answer.text),
            others=tuple(map(self._scrub, answer.others)),
            tool_calls=tuple(c.model_copy(update={"arguments": self._scrub(c.arguments)}) for c in answer.tool_calls),
            native=json.loads(self._scrub(json.dumps(answer.native, ensure_ascii=False))),
        )

    def _simpler(self, failure: ApiFailure, request: ModelRequest, body: dict[str, Any]) -> ModelRequest | None:
        """The request without what was refused, where that lets the model keep its tools."""
        turns = request.prompt.turns
        if failure.kind != "bad request":
            return None
        if _BLAMES_THOUGHTS.search(failure.complaint) and any(turn.native for turn in turns):
            unsigned = tuple(turn.model_copy(update={"native": {}}) for turn in turns)
            return replace(request, prompt=replace(request.prompt, turns=unsigned))
        if _BLAMES_TOOLS.search(failure.complaint) and "tools" in body and "response_format" in body:
            self.dialect.takes_format_with_tools = False
            return replace(request, schema=None)
        return None

    def _make_room(self, failure: ApiFailure, request: ModelRequest, sent: list[Message], cap: int) -> int | None:
        """A lower cap, for a server that counts it against the context, or None after shortening the prompt.

        Such a cap holds for one prompt alone, so it is not remembered.
        """
        if lower := cap_beside_prompt(failure.complaint, cap, size_of(sent) // _FEWEST_CHARACTERS_A_TOKEN):
            return lower
        if not self._shrink(request.prompt, size_of(sent) * 6 // 10):
            sentence = f"The prompt does not fit the model's context, even trimmed. {failure.sentence}"
            raise RequestRefused(self._scrub(sentence))
        return None

    def _adapt(self, failure: ApiFailure, request: ModelRequest, body: dict[str, Any]) -> bool:
        """True when the next request will differ, and False when it is a matter of waiting. Raises if neither helps."""
        if failure.kind == "fatal":
            raise self._unavailable(failure.sentence)
        if failure.kind == "rate limit":  # whatever it mentions, it says nothing of the model
            return False
        is_refusal = failure.kind == "bad request"
        has_used_tools = bool(request.prompt.turns)
        if "tools" in body and _BLAMES_TOOLS.search(failure.complaint) and (is_refusal or not has_used_tools):
            self.dialect.takes_tools = False
            if is_refusal and not has_used_tools:  # anything else may be the fault of one reply
                self._remember()
            else:
                self._is_guessing = True
            raise ToolsRefused
        if self.dialect.adapt(failure.complaint, body, self._streams(body)):
            self._is_guessing |= not is_refusal
            return True
        if not is_refusal:
            return False
        if "n" in body:  # llama.cpp refuses more choices than it has slots
            self.dialect.takes_choices = False
        elif self.reasoning_effort and re.search("reasoning|thinking|effort", failure.complaint, re.IGNORECASE):
            self._refused_efforts += (self.reasoning_effort,)
            self.reasoning_effort = nearest_effort(self._refused_efforts, failure.complaint)
            asked = f"the reasoning effort {self.reasoning_effort}" if self.reasoning_effort else "no reasoning effort"
            self._effort_warnings = (self._scrub(f"{self.model} was asked with {asked}. {failure.sentence}"),)
        elif "response_format" in body:
            self.dialect.loosen_structure()
        else:
            raise RequestRefused(self._scrub(failure.sentence))
        return True

    def _wait(
        self, failure: ApiFailure, request: ModelRequest, body: dict[str, Any], waited_for: list[ApiFailure]
    ) -> None:
        """Pause before another try and add to `waited_for`, or raise."""
        if len(waited_for) == len(_BACKOFF_SECONDS):
            raise self._unavailable(failure.sentence)
        if failure.kind == "empty reply":
            # Some servers ignore `stream`; under a schema, others put a reasoning model's answer among its thoughts.
            self._is_guessing = True
            if self._streams(body):
                self.dialect.streams = False
            elif request.schema and failure in waited_for:
                self.dialect.loosen_structure()
        is_unstated_limit = failure.kind == "rate limit" and failure.retry_after is None
        pauses = _RATE_LIMIT_SECONDS if is_unstated_limit else _BACKOFF_SECONDS
        seconds = max(pauses[len(waited_for)], failure.retry_after or 0)
        waited_for.append(failure)
        if seconds > _LONGEST_WAIT_SECONDS:
            raise self._unavailable(f"{failure.sentence} It asks to wait {seconds:.0f} s.")
        self.observer.note(self._scrub(f"{failure.sentence} Trying again in {seconds:.3g} s."))
        sleep(seconds)

    def _shrink(self, prompt: Prompt, limit: int) -> bool:
        if size_of(prompt.messages(limit)) >= size_of(prompt.messages(self.prompt_limit)):
            return False
        self.prompt_limit = limit
        self.observer.note("The prompt is too long for this model; trimming the least important parts.")
        return True

    def _shrink_if_truncated(self, sent: list[Message], answer: Answer, prompt: Prompt, warnings: list[str]) -> bool:
        """True when a shorter prompt is worth sending."""
        context = self.transport.ollama_context(self.model) if answer.from_ollama else None
        truncation = truncation_of(sent, answer.prompt_tokens, context)
        if truncation is None:
            return False
        warnings.append(truncation.warning)
        return truncation.prompt_limit is not None and self._shrink(prompt, truncation.prompt_limit)

    def _remember(self) -> None:
        with suppress(OSError):
            self.dialects.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._dialect_file.touch(mode=0o600)
            self._dialect_file.write_text(self.dialect.model_dump_json())

    def _scrub(self, text: str) -> str:
        return without_secrets(storable(text), [self.transport.key or ""])

    def _unavailable(self, sentence: str) -> UnavailableError:
        return UnavailableError(self._scrub(sentence))
