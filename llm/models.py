"""The models of one run. Nothing is imported, downloaded or started until one is called."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from ..state.call import CUT_OFF, Call
from ..state.errors import InputError
from ..state.observer import Observer
from ..state.options import Endpoint, Role, Settings
from ..state.profile import BUILT_IN, Profile
from ..state.providers import ANY_KEY
from ..threads import in_background
from .local.catalogue import is_local_model
from .profiles import profile_of
from .prompt import estimated_tokens, size_of
from .request import ModelRequest
from .sharing import Shared, model_name, serving

if TYPE_CHECKING:
    from .connection import Connection

# llama.cpp's own default of 0.8 suits prose, not code.
_LOCAL_TEMPERATURE = 0.2


def check_endpoint(endpoint: Endpoint) -> None:
    """Find a model that SAGE cannot serve before a run is stored."""
    if endpoint.base_url or endpoint.model is None:
        return
    if not is_local_model(endpoint.model):
        raise InputError(f"The model {endpoint.model!r} needs an endpoint: set {ANY_KEY}, or give --base-url.")
    if endpoint.model.lower().endswith(".gguf") and not Path(endpoint.model).is_file():
        raise InputError(f"The model file {endpoint.model} does not exist.")


@dataclass(eq=False)
class Models:
    settings: Settings
    home: Path
    cache: Path
    observer: Observer
    shared: Shared = field(default_factory=Shared)
    slot: Callable[[Endpoint], AbstractContextManager[object]] = nullcontext
    """Each call is made inside one."""
    _connections: dict[tuple[str | None, str | None], "Connection"] = field(default_factory=dict)
    _grown_caps: dict[tuple[str | None, str | None], int] = field(default_factory=dict)
    _resources: ExitStack = field(default_factory=ExitStack)

    def close(self) -> None:
        self._resources.close()

    def profile(self, role: Role, strong: bool = False) -> Profile:
        """Of the model that would be asked."""
        endpoint = self._endpoint_for(role, strong)
        if endpoint.base_url is None:
            return BUILT_IN
        return profile_of(endpoint.base_url, endpoint.model or self._connection(endpoint).model)

    def takes_tools(self, role: Role, strong: bool) -> bool:
        has_tools = self.profile(role, strong).has_tools
        return has_tools and self._connection(self._endpoint_for(role, strong)).dialect.takes_tools

    def beside(self, role: Role, observer: Observer) -> "Models":
        """For that role's calls in another thread. A connection changes as it learns, so it is not shared."""
        endpoint = self._endpoint_for(role, strong=False)
        connection = replace(self._connection(endpoint), observer=observer)
        return replace(self, observer=observer, _connections={(endpoint.base_url, endpoint.model): connection})

    def _endpoint_for(self, role: Role, strong: bool) -> Endpoint:
        if strong and self.settings.strong_endpoint:
            return self.settings.strong_endpoint
        endpoint = self.settings.endpoint
        model = self.settings.role_models.get("judge" if role == "reviewer" else role, endpoint.model)
        return endpoint.model_copy(update={"model": model})

    def _connection(self, endpoint: Endpoint) -> "Connection":
        place = (endpoint.base_url, endpoint.model)
        if place not in self._connections:
            self._connections[place] = self._connect(endpoint)
        return self._connections[place]

    def largest_cap_so_far(self, request: ModelRequest) -> int:
        """Of this request and those before it, since a model that needed more room to think will need it again."""
        endpoint = self._endpoint_for(request.role, request.strong)
        place = (endpoint.base_url, endpoint.model)
        self._grown_caps[place] = max(request.reply_cap, self._grown_caps.get(place, 0))
        return self._grown_caps[place]

    def call(self, request: ModelRequest, step: int, index: int, digest: str) -> Call:
        endpoint = self._endpoint_for(request.role, request.strong)
        connection = self._connection(endpoint)
        usual = self.settings.temperature
        if usual is None and endpoint.base_url is None:
            usual = _LOCAL_TEMPERATURE
        if request.temperature is None or (usual or 0) > request.temperature:
            request = replace(request, temperature=usual)
        with self.slot(endpoint):
            began = time.monotonic()
            exchange = connection.complete(request)
        messages, answer, warnings = exchange.messages, exchange.answer, [*connection.caveats, *exchange.warnings]
        if self.settings.temperature is not None and not connection.dialect.takes_temperature:
            warnings.append(f"{connection.model} refuses a temperature, so none was sent.")
        only_thought = answer.finish_reason == "length" and not answer.text.strip()
        unreported_tokens = exchange.reply_cap if only_thought else estimated_tokens(len(answer.text))
        # vLLM says `tool_calls` even of a reply that reached its cap.
        is_cut = answer.finish_reason in CUT_OFF or answer.completion_tokens == exchange.reply_cap
        lost_tool_calls = is_cut and bool(answer.tool_calls)
        return Call(
            step=step,
            index=index,
            request=digest,
            role=request.role,
            model=connection.model,
            local=endpoint.base_url is None,
            messages=list(takewhile(lambda message: message.role != "assistant", messages[::-1]))[::-1],
            reply=answer.text,
            finish_reason=answer.finish_reason,
            # A server that reports no usage must not switch the budget off.
            prompt_tokens=answer.prompt_tokens or estimated_tokens(size_of(messages)),
            completion_tokens=answer.completion_tokens or unreported_tokens,
            cached_tokens=answer.cached_tokens,
            cache_write_tokens=answer.cache_write_tokens,
            seconds=time.monotonic() - began,
            warnings=warnings,
            reply_cap=exchange.reply_cap,
            # The arguments of a reply that was cut off may be too, and half a file must not be written.
            tool_calls=[] if lost_tool_calls else list(answer.tool_calls),
            lost_tool_calls=lost_tool_calls,
            native=answer.native,
            other_replies=list(answer.others),
        )

    def _connect(self, endpoint: Endpoint) -> "Connection":
        if endpoint.base_url:
            key = self.shared.key_for(endpoint)
            return self._open(endpoint, key, model_name(endpoint, key, self.cache, self.observer))
        client_import = in_background(lambda: import_module(".connection", __package__))  # while the model loads
        served = self.shared.served.get(endpoint.model)
        local, server = served or self._resources.enter_context(serving(endpoint.model, self.cache, self.observer))
        client_import.result()
        connection = self._open(Endpoint(base_url=server.base_url), server.api_key, Path(local.name).name)
        connection.load_prompt_cache = server.prompt_cache.load
        connection.is_llama_cpp = True
        connection.caveats = [local.caveat] if local.caveat else []
        # A small model can repeat itself until it is stopped, at a few tokens a second.
        connection.dialect.output_limit = server.context_tokens // (8 if local.small else 3)
        connection.prompt_limit = server.context_tokens * (1 if local.small else 2)
        return connection

    def _open(self, endpoint: Endpoint, key: str | None, model: str) -> "Connection":
        from .connection import Connection
        from .maker_apis import transport_for

        transport = transport_for(endpoint, key, self.settings.request_timeout)
        self._resources.callback(transport.close)
        return Connection(transport, model, self.observer, self.home / "endpoints", self.settings.reasoning_effort)
