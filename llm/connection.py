"""A model at an endpoint: one answer for each request, through refusals, outages and small contexts."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import sleep
from typing import Any

from ..state.call import Message
from ..state.errors import UnavailableError
from ..state.observer import Observer
from ..state.project import digest_of
from ..state.text import storable, without_secrets
from .api_failures import ApiFailure, classify, empty_reply
from .dialect import Dialect, lower_cap
from .prompt import Prompt, size_of
from .request import ModelRequest, RequestRefused
from .transport import Answer, Transport

_BACKOFF_SECONDS = (0.5, 1, 2, 4)
_LONGEST_WAIT_SECONDS = 300
_MOST_REQUESTS = 24
# English and code come to 3 or 4 characters a token. At twice that, the server cannot have read it all.
_TOO_MANY_CHARACTERS_A_TOKEN = 8
_SMALLEST_REAL_CONTEXT = 1024


@dataclass
class Connection:
    transport: Transport
    model: str
    observer: Observer
    dialects: Path
    """The folder where what worked is remembered."""
    prompt_limit: int | None = None
    load_prompt_cache: Callable[[str], None] | None = None
    """Called with a role's instructions, before each request."""
    caveats: list[str] = field(default_factory=list)
    dialect: Dialect = field(init=False)

    def __post_init__(self) -> None:
        digest = digest_of(f"{self.transport.base_url} {self.model}".encode())
        self._dialect_file = self.dialects / f"{digest[:16]}.json"
        try:
            self.dialect = Dialect.model_validate_json(self._dialect_file.read_bytes())
        except (OSError, ValueError):
            self.dialect = Dialect.first_guess(self.transport.base_url)

    def complete(self, request: ModelRequest) -> tuple[list[Message], Answer, list[str]]:
        """What was finally sent, the answer, and warnings for the user."""
        if self.load_prompt_cache:
            self.load_prompt_cache(request.prompt.messages()[0].content)
        before = self.dialect.model_copy()
        waits = list(_BACKOFF_SECONDS)
        warnings: list[str] = []
        for _ in range(_MOST_REQUESTS):
            messages = request.prompt.messages(self.prompt_limit)
            body = self.dialect.body(request.schema, request.reply_cap, request.temperature)
            outcome = self._send(request, messages, body)
            if isinstance(outcome, ApiFailure) and outcome.kind == "overflow":
                request = self._make_room(outcome, request, messages)
            elif isinstance(outcome, ApiFailure):
                self._recover(outcome, request, body, waits)
            elif not self._shrink_if_truncated(messages, outcome, request.prompt, warnings):
                if self.dialect != before:
                    self._remember()
                return messages, outcome, warnings
        raise self._unavailable(outcome.sentence if isinstance(outcome, ApiFailure) else warnings[0])

    def _streams(self) -> bool:
        return self.observer.wants_text and self.dialect.streams

    def _send(self, request: ModelRequest, messages: list[Message], body: dict[str, Any]) -> Answer | ApiFailure:
        on_text = (lambda text: self.observer.text(self._scrub(text))) if self._streams() else None
        try:
            answer = self.transport.send(self.model, request.role, messages, body, on_text)
        except Exception as error:
            return classify(error, self.transport.base_url, self.model, self.transport.deadline)
        if answer.refusal or (answer.finish_reason == "content_filter" and not answer.text):
            reason = answer.refusal or "its content filter fired."
            return ApiFailure("fatal", f"The model refused the request: {reason}")
        if not answer.text.strip() and answer.finish_reason != "length":
            return empty_reply(self.transport.base_url)
        return replace(answer, text=self._scrub(answer.text))

    def _make_room(self, failure: ApiFailure, request: ModelRequest, sent: list[Message]) -> ModelRequest:
        """Some servers count the reply cap against the context. That depends on the prompt, so it is not remembered."""
        if cap := lower_cap(failure.complaint, min(request.reply_cap, self.dialect.reply_cap)):
            return replace(request, reply_cap=cap)
        if not self._shrink(request.prompt, sent, size_of(sent) * 6 // 10):
            sentence = f"The prompt does not fit the model's context, even trimmed. {failure.sentence}"
            raise RequestRefused(self._scrub(sentence))
        return request

    def _recover(self, failure: ApiFailure, request: ModelRequest, body: dict[str, Any], waits: list[float]) -> None:
        """Prepare another try, which may use up the next of `waits`, or raise."""
        if failure.kind == "fatal":
            raise self._unavailable(failure.sentence)
        if self.dialect.adapt(failure.complaint, body, self._streams()):
            return
        if failure.kind == "bad request" and "response_format" in body:
            self.dialect.loosen_structure()
            return
        if failure.kind == "bad request":
            raise RequestRefused(self._scrub(failure.sentence))
        if not waits:
            raise self._unavailable(failure.sentence)
        if failure.kind == "empty reply":
            # Some servers ignore `stream`; under a schema, others put a reasoning model's answer among its thoughts.
            has_waited = len(waits) < len(_BACKOFF_SECONDS)
            if self._streams():
                self.dialect.streams = False
            elif request.schema and has_waited:
                self.dialect.loosen_structure()
        seconds = max(waits.pop(0), failure.retry_after or 0)
        if seconds > _LONGEST_WAIT_SECONDS:
            raise self._unavailable(f"{failure.sentence} It asks to wait {seconds:.0f} s.")
        self.observer.note(self._scrub(f"{failure.sentence} Trying again in {seconds:g} s."))
        sleep(seconds)

    def _shrink(self, prompt: Prompt, sent: list[Message], limit: int) -> bool:
        if size_of(prompt.messages(limit)) >= size_of(sent):
            return False
        self.prompt_limit = limit
        self.observer.note("The prompt is too long for this model; trimming the least important parts.")
        return True

    def _shrink_if_truncated(self, sent: list[Message], answer: Answer, prompt: Prompt, warnings: list[str]) -> bool:
        """Ollama, for one, cuts a long prompt and says nothing. True when a shorter prompt is worth sending."""
        # Runs of spaces and rules of dashes pack far more into a token than other text does.
        dense = sum(len(re.sub(r"(.)\1{2,}", r"\1", message.content)) for message in sent)
        if dense < 4000 or not 0 < answer.prompt_tokens * _TOO_MANY_CHARACTERS_A_TOKEN < dense:
            return False
        warnings.append(
            f"The server seems to truncate prompts: it counted {answer.prompt_tokens} tokens in {size_of(sent)} "
            "characters. Raise its context length."
        )
        return answer.prompt_tokens >= _SMALLEST_REAL_CONTEXT and self._shrink(prompt, sent, answer.prompt_tokens * 3)

    def _remember(self) -> None:
        with suppress(OSError):
            self.dialects.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._dialect_file.touch(mode=0o600)
            self._dialect_file.write_text(self.dialect.model_dump_json())

    def _scrub(self, text: str) -> str:
        return without_secrets(storable(text), [self.transport.key or ""])

    def _unavailable(self, sentence: str) -> UnavailableError:
        return UnavailableError(self._scrub(sentence))
