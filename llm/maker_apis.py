"""The makers' own APIs. LangChain translates a request of Chat Completions to each; here is what is left."""

import os
import re
from typing import Any
from urllib.parse import urlsplit

from langchain_core.language_models import BaseChatModel

from ..state.options import Endpoint
from ..state.providers import ANTHROPIC, GEMINI
from .reply_size import bound_body
from .transport import Transport

_FIRST_GPT_WITH_BREAKPOINTS = (5, 6)
_SMALLEST_RESPONSES_CAP = 16


def transport_for(endpoint: Endpoint, key: str | None, deadline: float) -> Transport:
    url = urlsplit(endpoint.base_url or "")
    has_responses = (url.hostname or "").endswith("api.openai.com") or url.path.endswith("/responses")
    kinds = {ANTHROPIC.name: Anthropic, GEMINI.name: Gemini}
    return kinds.get(endpoint.provider, Responses if has_responses else Transport)(url.geturl(), key, deadline)


class Responses(Transport):
    is_makers_api = True

    def _new_client(self, model: str) -> BaseChatModel:
        # OpenAI stores nothing, so its reasoning must come back with each request.
        return self._chat_openai(model, use_responses_api=True, store=False, include=["reasoning.encrypted_content"])

    def _arguments(self, model: str, role: str, body: dict[str, Any]) -> dict[str, Any]:
        body["max_tokens"] = max(body["max_tokens"], _SMALLEST_RESPONSES_CAP)
        if _has_breakpoints(model):  # or each single question would pay for a cache that nothing reads
            body["prompt_cache_options"] = {"mode": "explicit"}
        return body | {"extra_headers": self._headers() | {"X-Sage-Role": role}}

    def _cache_mark(self, model: str) -> dict[str, Any]:
        return {"prompt_cache_breakpoint": {"mode": "explicit"}} if _has_breakpoints(model) else {}


def _has_breakpoints(model: str) -> bool:
    version = re.match(r"gpt-(\d)(?:\.(\d+))?", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= _FIRST_GPT_WITH_BREAKPOINTS


class Anthropic(Transport):
    provider = ANTHROPIC
    is_makers_api = True

    def _sdk(self) -> Any:
        import anthropic

        self._http.follow_redirects = False  # which would take the key's header to any host
        is_users_url = self.base_url in (ANTHROPIC.url, os.environ.get(ANTHROPIC.url_variable, "").rstrip("/"))
        shells_headers = [] if is_users_url else os.environ.get("ANTHROPIC_CUSTOM_HEADERS", "").splitlines()
        withheld: dict[str, Any] = {line.partition(":")[0].strip(): anthropic.Omit() for line in shells_headers}
        return anthropic.Client(
            api_key=self.key or "no-key",
            base_url=self.base_url,
            http_client=self._http,
            timeout=self.deadline,
            max_retries=0,
            default_headers=withheld,
        )

    def _new_client(self, model: str) -> BaseChatModel:
        from langchain_anthropic import ChatAnthropic

        # Anthropic asks that long replies be streamed.
        return ChatAnthropic(model=model, client=self._sdk(), streaming=True)

    def models(self) -> list[str]:
        return [model.id for model in self._sdk().models.list(limit=1000).data]

    def _arguments(self, model: str, role: str, body: dict[str, Any]) -> dict[str, Any]:
        from langchain_anthropic import convert_to_anthropic_tool

        if "tools" in body:
            body["tools"] = list(map(convert_to_anthropic_tool, body["tools"]))
        if "tool_choice" in body:
            body["tool_choice"] = {"type": body["tool_choice"]}
        return body | {"extra_headers": {"X-Sage-Role": role}}

    def _cache_mark(self, model: str) -> dict[str, Any]:
        return {"cache_control": {"type": "ephemeral"}}


class Gemini(Transport):
    provider = GEMINI
    is_makers_api = True

    def _new_client(self, model: str) -> BaseChatModel:
        from langchain_google_genai import ChatGoogleGenerativeAI

        hooks = {"response": [bound_body]}
        return ChatGoogleGenerativeAI(
            model=model,
            api_key=self.key or "no-key",
            base_url=self.base_url,
            client_args={"trust_env": self._http.trust_env, "follow_redirects": False, "event_hooks": hooks},
            timeout=self.deadline,
            max_retries=1,  # it counts the first try
            vertexai=False,
            use_interactions_api=False,
        )

    def models(self) -> list[str]:
        listing = self._client(GEMINI.default_models[0]).client.models.list(config={"page_size": 1000})
        return [model.name.removeprefix("models/") for model in listing.page]

    def _arguments(self, model: str, role: str, body: dict[str, Any]) -> dict[str, Any]:
        if "temperature" in body and (self._client(model).profile or {}).get("temperature") is False:
            raise ValueError(f"{model} takes no temperature.")
        body["max_output_tokens"] = body.pop("max_tokens")
        return body | {"http_options": {"headers": {"X-Sage-Role": role}}}
