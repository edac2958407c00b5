"""The models of one run. Nothing is imported, downloaded or started until one is called."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ..state.call import Call
from ..state.errors import InputError
from ..state.observer import Observer
from ..state.options import Endpoint, Settings
from ..threads import in_background
from .local.models import is_local_model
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
        raise InputError(f"The model {endpoint.model!r} needs an endpoint: set OPENAI_API_KEY, or give --base-url.")
    if endpoint.model.lower().endswith(".gguf") and not Path(endpoint.model).is_file():
        raise InputError(f"The model file {endpoint.model} does not exist.")


class Models:
    def __init__(
        self,
        settings: Settings,
        home: Path,
        cache: Path,
        observer: Observer,
        shared: Shared | None = None,
        slot: Callable[[Endpoint], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        """Each call is made inside a `slot`."""
        self._shared, self._slot = shared or Shared(), slot
        self._settings = settings
        self._dialects = home / "endpoints"
        self._cache = cache
        self._observer = observer
        self._connections: dict[tuple[str | None, str | None], tuple[Connection, list[str]]] = {}
        self._resources = ExitStack()

    def close(self) -> None:
        self._resources.close()

    def endpoint_for(self, request: ModelRequest) -> Endpoint:
        if request.strong and self._settings.strong_endpoint:
            return self._settings.strong_endpoint
        endpoint = self._settings.endpoint
        return endpoint.model_copy(update={"model": self._settings.role_models.get(request.role, endpoint.model)})

    def call(self, request: ModelRequest, step: int, index: int, digest: str) -> Call:
        endpoint = self.endpoint_for(request)
        if (place := (endpoint.base_url, endpoint.model)) not in self._connections:
            self._connections[place] = self._connect(endpoint) if endpoint.base_url else self._serve(endpoint)
        connection, caveats = self._connections[place]
        usual = self._settings.temperature
        if usual is None and endpoint.base_url is None:
            usual = _LOCAL_TEMPERATURE
        if request.temperature is None or (usual or 0) > request.temperature:
            request = replace(request, temperature=usual)
        with self._slot(endpoint):
            began = time.monotonic()
            messages, answer, warnings = connection.complete(request)
        return Call(
            step=step,
            index=index,
            request=digest,
            role=request.role,
            model=connection.model,
            local=endpoint.base_url is None,
            messages=messages,
            reply=answer.text,
            finish_reason=answer.finish_reason,
            # A server that reports no usage must not switch the budget off.
            prompt_tokens=answer.prompt_tokens or estimated_tokens(size_of(messages)),
            completion_tokens=answer.completion_tokens or estimated_tokens(len(answer.text)),
            seconds=time.monotonic() - began,
            warnings=[*caveats, *warnings],
        )

    def _connect(self, endpoint: Endpoint) -> tuple["Connection", list[str]]:
        from .connection import Connection
        from .transport import Transport

        transport = Transport(str(endpoint.base_url), self._shared.key_for(endpoint), self._settings.request_timeout)
        self._resources.callback(transport.close)
        model = model_name(endpoint, transport.key, self._cache, self._observer)
        return Connection(transport, model, self._observer, self._dialects), []

    def _serve(self, endpoint: Endpoint) -> tuple["Connection", list[str]]:
        client = in_background(lambda: import_module(".connection", __package__))  # while the model loads
        local, server = self._shared.served.get(endpoint.model) or self._resources.enter_context(
            serving(endpoint.model, self._cache, self._observer)
        )
        client.result()

        from .connection import Connection
        from .transport import Transport

        transport = Transport(server.base_url, server.api_key, self._settings.request_timeout)
        self._resources.callback(transport.close)
        connection = Connection(transport, Path(local.name).name, self._observer, self._dialects)
        connection.recall = server.readings.recall
        # A small model can repeat itself until it is stopped, at a few tokens a second.
        connection.dialect.reply_cap = server.context_tokens // (8 if local.caveat else 3)
        connection.prompt_limit = server.context_tokens * (1 if local.caveat else 2)
        return connection, [local.caveat] if local.caveat else []
