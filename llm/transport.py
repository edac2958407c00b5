"""One HTTP request to an OpenAI-compatible endpoint, under a deadline."""

import json
import re
import ssl
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache
from itertools import pairwise
from typing import Any, ClassVar
from urllib.parse import parse_qsl, urlsplit

import openai
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import (
    AIMessage,
    AIMessageChunk,
    BaseMessage,
    HumanMessage,
    ToolMessage,
    convert_to_messages,
)
from langchain_core.messages.ai import add_ai_message_chunks
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from ..state.call import Message, ToolCall
from ..state.providers import OPENAI, Provider
from ..state.text import storable
from ..threads import in_background
from .answer import Answer
from .api_failures import ApiFailure, classify
from .early_stop import read_until
from .reply_size import bound_body, check_size

# A proxy from the environment cannot reach these, and should not see their prompts.
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_LLAMA_CPP_FINGERPRINT = re.compile(r"b\d+-\w+")
_FINISH_REASONS = {
    "tool_call": "tool_calls",
    "refusal": "content_filter",
    "context_exceeded": "length",
    "other": "error",
}
"""From LangChain's names for those of every API, to those of Chat Completions."""


@dataclass
class Transport:
    base_url: str
    key: str | None = field(repr=False)
    deadline: float
    provider: ClassVar[Provider] = OPENAI
    is_makers_api: ClassVar[bool] = False

    def __post_init__(self) -> None:
        self._http = openai.DefaultHttpxClient(trust_env=urlsplit(self.base_url).hostname not in _LOOPBACK)
        self._http.event_hooks["response"].append(bound_body)
        # ChatOpenAI would otherwise make one, and spend 0.1 s reading certificates for it.
        no_certificates = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._unused_async_http = openai.DefaultAsyncHttpxClient(trust_env=False, verify=no_certificates)
        self._client: Callable[[str], Any] = cache(self._new_client)

    def _new_client(self, model: str) -> BaseChatModel:
        return self._chat_openai(model, use_responses_api=False)

    def _arguments(self, model: str, role: str, body: dict[str, Any]) -> dict[str, Any]:
        """Of the client's call. `body` is a copy."""
        return {"extra_body": body, "extra_headers": self._headers() | {"X-Sage-Role": role}}

    def _cache_mark(self, model: str) -> dict[str, Any]:
        """What asks for the prompt to be cached up to a block of text. Empty where that needs no asking."""
        return {}

    def _chat_openai(self, model: str, **api: Any) -> ChatOpenAI:
        url = urlsplit(self.base_url)
        # Everything is explicit, because the defaults follow other variables and the model's name.
        return ChatOpenAI(
            model=model,
            base_url=url._replace(query="", path=url.path.removesuffix("/responses")).geturl(),
            default_query=dict(parse_qsl(url.query)),
            api_key=SecretStr(self.key or "no-key"),
            http_client=self._http,
            http_async_client=self._unused_async_http,
            timeout=self.deadline,
            max_retries=0,
            stream_usage=True,
            **api,
        )

    def _headers(self) -> dict[str, Any]:
        """The SDK would send these to any host."""
        own = urlsplit(self.base_url).hostname == "api.openai.com"
        return {} if own else {"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()}

    def models(self) -> list[str]:
        """Without those whose `shutdown_date` has come. An Ollama that has none lists null."""
        listing = self._client("none").root_client.models.list(extra_headers=self._headers(), timeout=10)
        last_days = {model.id: getattr(model, "shutdown_date", None) for model in listing.data or []}
        return [name for name, day in last_days.items() if not day or str(day) > date.today().isoformat()]

    def ollama_context(self, model: str) -> int | None:
        """In tokens, of a model that Ollama has loaded. Only its own API, which is beside /v1, tells it."""
        url = f"{self.base_url.partition('?')[0].removesuffix('/v1')}/api/ps"
        headers = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        with suppress(Exception):  # a proxy may pass /v1 alone
            for loaded in self._http.get(url, headers=headers, timeout=10).json()["models"]:
                if loaded["name"].lower() in (model.lower(), f"{model.lower()}:latest"):
                    return int(loaded["context_length"])
        return None

    def send(
        self,
        model: str,
        role: str,
        messages: list[Message],
        body: dict[str, Any],
        on_text: Callable[[str], None] | None,
        is_enough: Callable[[str], bool] | None = None,
    ) -> Answer:
        """Raises TimeoutError at the deadline. The SDK's timeout is per read, so a dripping server would outlast it.

        The request runs in a thread of its own, which also keeps Ctrl-C prompt and LangGraph's callbacks out of it.
        """
        client = self._client(model)
        speaker = f"{self.base_url} {model}"
        pairs = [_for_langchain(message, speaker) for message in messages]
        if "tools" in body and (mark := self._cache_mark(model)):
            _mark_for_caching(pairs, mark)
        names = {"max_completion_tokens": "max_tokens"} if self.is_makers_api else {}
        extras = self._arguments(model, role, {names.get(name, name): value for name, value in body.items()})

        def read(message: AIMessage, missing_reason: str) -> Answer:
            answer = _answer(message, missing_reason, self.is_makers_api)
            goes_back = self.is_makers_api and "tools" in body and (answer.text.strip() or answer.tool_calls)
            return replace(answer, native=_native(message, speaker)) if goes_back else answer

        def request() -> Answer:
            if on_text is None:
                return read(client.invoke(pairs, **extras), missing_reason="dropped" if self.is_makers_api else "stop")
            if is_enough:
                # LangChain drops the running counts from the chunks.
                turns: list[Any] = [message.model_dump(include={"role", "content"}) for message in messages]
                with client.root_client.chat.completions.create(
                    model=model, messages=turns, stream=True, stream_options={"include_usage": True}, **extras
                ) as stream:
                    return read_until(is_enough, stream, on_text)
            # A stream that closes early raises nothing; it only lacks a finish reason.
            joined = _joined(client.stream(pairs, **extras), on_text, has_running_totals=not self.is_makers_api)
            return read(joined, missing_reason="dropped")

        return in_background(request).result(self.deadline)

    def failure_of(self, error: Exception, model: str) -> ApiFailure:
        return classify(error, self.base_url, model, self.deadline, self.provider.key_variable)

    def close(self) -> None:
        self._http.close()


def _native(message: AIMessage, speaker: str) -> dict[str, Any]:
    fields = message.model_dump(mode="json", include={"content", "additional_kwargs", "tool_calls"})
    origin = {name: value for name, value in message.response_metadata.items() if name.startswith("model_")}
    return {"speaker": speaker, "message": fields | {"response_metadata": origin}}


def _for_langchain(message: Message, speaker: str) -> BaseMessage:
    """Signed thoughts go back only to the model that signed them, and only with the calls that they led to."""
    native = message.native
    if native.get("speaker") == speaker and len(native["message"]["tool_calls"]) == len(message.tool_calls):
        return AIMessage(**native["message"])
    if message.role == "tool":
        return ToolMessage(message.content, tool_call_id=message.tool_call_id)
    if message.images:
        images = [{"type": "image_url", "image_url": {"url": url}} for url in message.images]
        return HumanMessage([{"type": "text", "text": message.content}, *images])
    if not message.tool_calls:
        return convert_to_messages([(message.role, message.content)])[0]
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in message.tool_calls
    ]
    return AIMessage(message.content, additional_kwargs={"tool_calls": calls})


def _mark_for_caching(messages: list[BaseMessage], mark: dict[str, Any]) -> None:
    """Where this request ends, and where the one before it did: a provider looks back only a few blocks."""
    ends = [before for before, after in pairwise(messages) if isinstance(after, AIMessage)]
    for message in [*ends[-1:], messages[-1]]:
        message.content = [{"type": "text", "text": message.text or "...", **mark}]


def _tool_calls(message: AIMessage) -> Iterator[ToolCall]:
    """From a stream's own text, since LangChain completes arguments that were cut off."""
    calls: list[Any] = getattr(message, "tool_call_chunks", None) or [*message.tool_calls, *message.invalid_tool_calls]
    for number, call in enumerate(calls):
        arguments = call["args"] or {}
        text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
        yield ToolCall(id=call["id"] or f"call_{number}", name=call["name"] or "", arguments=storable(text))


def _joined(stream: Iterator[AIMessageChunk], on_text: Callable[[str], None], has_running_totals: bool) -> AIMessage:
    """LangChain would add up counts and join finish reasons, but servers repeat the reason and give running totals."""
    chunks = [next(stream)]
    text = str(chunks[0].text)
    for chunk in stream:
        chunks.append(chunk)
        text += chunk.text
        check_size(text, len(chunks))
        on_text(text)
    message = add_ai_message_chunks(*chunks)
    for chunk in reversed(chunks):
        message.response_metadata |= {name: value for name, value in chunk.response_metadata.items() if value}
    if has_running_totals:
        totals = filter(None, (chunk.usage_metadata for chunk in chunks))
        message.usage_metadata = max(totals, key=lambda total: total["total_tokens"], default=None)
    return message


def _refusal(message: AIMessage) -> str:
    blocks = [block for block in message.content if isinstance(block, dict)]
    about = message.response_metadata
    reasons = [
        message.additional_kwargs.get("refusal"),
        *(block.get("refusal") for block in blocks),
        (about.get("stop_details") or {}).get("explanation"),
        (about.get("prompt_feedback") or {}).get("block_reason"),
    ]
    return str(next(filter(None, reasons), ""))


def _answer(message: AIMessage, missing_reason: str, is_makers_api: bool) -> Answer:
    check_size(message.text)
    usage: Any = message.usage_metadata or {}
    prompt_tokens, details = usage.get("input_tokens", 0), usage.get("input_token_details", {})
    fingerprint = str(message.response_metadata.get("system_fingerprint"))
    reason = message.response_metadata.get("normalized_finish_reason" if is_makers_api else "finish_reason")
    return Answer(
        text=str(message.text),
        finish_reason=_FINISH_REASONS.get(reason, reason) if reason else missing_reason,
        # The names vary with the service tier and the cache's lifetime.
        cached_tokens=sum(count or 0 for name, count in details.items() if "cache_read" in name),
        cache_write_tokens=sum(count or 0 for name, count in details.items() if re.search("creation|ephemeral", name)),
        prompt_tokens=prompt_tokens,
        # Gemini counts thinking in the total alone.
        completion_tokens=max(usage.get("output_tokens", 0), usage.get("total_tokens", 0) - prompt_tokens),
        refusal=_refusal(message),
        tool_calls=tuple(_tool_calls(message)),
        from_ollama="fp_ollama" in fingerprint,
        from_llama_cpp=bool(_LLAMA_CPP_FINGERPRINT.match(fingerprint)),
    )
