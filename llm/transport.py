"""One HTTP request to an OpenAI-compatible endpoint, under a deadline."""

import json
import re
import ssl
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, ToolMessage
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from ..state.call import Message, ToolCall
from ..state.text import storable
from ..threads import in_background
from .answer import Answer
from .early_stop import read_until
from .reply_size import bound_body, check_size

# A proxy from the environment cannot reach these, and should not see their prompts.
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_LLAMA_CPP_FINGERPRINT = re.compile(r"b\d+-\w+")


@dataclass
class Transport:
    base_url: str
    key: str | None = field(repr=False)
    deadline: float

    def __post_init__(self) -> None:
        self._http = openai.DefaultHttpxClient(trust_env=urlsplit(self.base_url).hostname not in _LOOPBACK)
        self._http.event_hooks["response"].append(bound_body)
        # ChatOpenAI would otherwise make one, and spend 0.1 s reading certificates for it.
        no_certificates = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._unused_async_http = openai.DefaultAsyncHttpxClient(trust_env=False, verify=no_certificates)
        self._client = cache(self._new_client)

    def _new_client(self, model: str) -> ChatOpenAI:
        url = urlsplit(self.base_url)
        # Everything is explicit, because the defaults follow other variables and the model's name.
        return ChatOpenAI(
            model=model,
            base_url=url._replace(query="").geturl(),
            default_query=dict(parse_qsl(url.query)),
            api_key=SecretStr(self.key or "no-key"),
            http_client=self._http,
            http_async_client=self._unused_async_http,
            timeout=self.deadline,
            max_retries=0,
            use_responses_api=False,
            stream_usage=True,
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
        pairs = list(map(_for_langchain, messages))
        extras: dict[str, Any] = {"extra_body": body, "extra_headers": self._headers() | {"X-Sage-Role": role}}

        def request() -> Answer:
            if on_text is None:
                return _answer(client.invoke(pairs, **extras), missing_reason="stop")
            if is_enough:
                # LangChain drops the running counts from the chunks.
                turns: list[Any] = [message.model_dump(include={"role", "content"}) for message in messages]
                with client.root_client.chat.completions.create(
                    model=model, messages=turns, stream=True, stream_options={"include_usage": True}, **extras
                ) as stream:
                    return read_until(is_enough, stream, on_text)
            # A stream that closes early raises nothing; it only lacks a finish reason.
            return _answer(_joined(client.stream(pairs, **extras), on_text), missing_reason="dropped")

        return in_background(request).result(self.deadline)

    def close(self) -> None:
        self._http.close()


def _for_langchain(message: Message) -> BaseMessage | tuple[str, str]:
    if message.role == "tool":
        return ToolMessage(message.content, tool_call_id=message.tool_call_id)
    if not message.tool_calls:
        return message.role, message.content
    calls = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in message.tool_calls
    ]
    return AIMessage(message.content, additional_kwargs={"tool_calls": calls})


def _tool_calls(message: BaseMessage) -> Iterator[ToolCall]:
    for number, call in enumerate([*getattr(message, "tool_calls", []), *getattr(message, "invalid_tool_calls", [])]):
        arguments = call["args"] if isinstance(call["args"], str) else json.dumps(call["args"], ensure_ascii=False)
        yield ToolCall(id=call["id"] or f"call_{number}", name=call["name"] or "", arguments=storable(arguments))


def _joined(chunks: Iterator[AIMessageChunk], on_text: Callable[[str], None]) -> AIMessageChunk:
    """LangChain would add up counts and join finish reasons, but servers repeat the reason and give running totals."""
    message = next(chunks)
    for count, chunk in enumerate(chunks):
        totals = filter(None, [chunk.usage_metadata, message.usage_metadata])
        usage = max(totals, key=lambda total: total["total_tokens"], default=None)
        first_said = {name: value for name, value in message.response_metadata.items() if value}
        message += chunk
        message.usage_metadata = usage
        message.response_metadata |= first_said
        check_size(message.text, count)
        on_text(message.text)
    return message


def _answer(message: BaseMessage, missing_reason: str) -> Answer:
    check_size(message.text)
    usage = getattr(message, "usage_metadata", None) or {}
    prompt_tokens = usage.get("input_tokens", 0)
    fingerprint = str(message.response_metadata.get("system_fingerprint"))
    return Answer(
        text=str(message.text),
        finish_reason=message.response_metadata.get("finish_reason") or missing_reason,
        prompt_tokens=prompt_tokens,
        # Gemini counts thinking in the total alone.
        completion_tokens=max(usage.get("output_tokens", 0), usage.get("total_tokens", 0) - prompt_tokens),
        refusal=message.additional_kwargs.get("refusal") or "",
        tool_calls=tuple(_tool_calls(message)),
        from_ollama="fp_ollama" in fingerprint,
        from_llama_cpp=bool(_LLAMA_CPP_FINGERPRINT.match(fingerprint)),
    )
