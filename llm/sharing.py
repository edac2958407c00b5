"""What the process that starts many runs lends to them. None of it is stored."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..config import key_for
from ..state.observer import Observer
from ..state.options import Endpoint, Settings
from .default_model import default_model
from .local.catalogue import LocalModel

if TYPE_CHECKING:
    from .local.server import LocalServer


@dataclass(frozen=True)
class Shared:
    keys: dict[str, str | None] = field(default_factory=dict, repr=False)
    """By endpoint, for a worker that has neither the user's shell nor their .env file."""
    served: dict[str | None, tuple[LocalModel, "LocalServer"]] = field(default_factory=dict)
    """By the name that the settings give, so that a local model is loaded once."""
    max_calls: int | None = None
    """How many calls an endpoint gets at one time."""

    def key_for(self, endpoint: Endpoint) -> str | None:
        return self.keys[endpoint.base_url] if endpoint.base_url in self.keys else key_for(endpoint)


def endpoints_of(settings: Settings) -> list[Endpoint]:
    roles = [settings.endpoint.model_copy(update={"model": model}) for model in settings.role_models.values()]
    strong = [settings.strong_endpoint] if settings.strong_endpoint else []
    return [settings.endpoint, *roles, *strong]


@contextmanager
def share(settings: Settings, max_calls: int | None, cache: Path, observer: Observer) -> Iterator[Shared]:
    endpoints = endpoints_of(settings)
    keys = {endpoint.base_url: key_for(endpoint) for endpoint in endpoints if endpoint.base_url}
    with ExitStack() as servers:
        local = {endpoint.model for endpoint in endpoints if endpoint.base_url is None}
        served = {name: servers.enter_context(serving(name, cache, observer)) for name in local}
        # The local server answers one call at a time, and a call that waits in its queue could miss its deadline.
        yield Shared(keys, served, 1 if served else max_calls)


@contextmanager
def serving(name: str | None, cache: Path, observer: Observer) -> Iterator[tuple[LocalModel, "LocalServer"]]:
    from .local.choosing import obtain
    from .local.server import serve

    local = obtain(name, cache, observer)
    observer.note(f"Starting the local model {Path(local.name).name}.")
    with serve(local.path, cache) as server:
        yield local, server


def model_name(endpoint: Endpoint, key: str | None, cache: Path, observer: Observer) -> str:
    """The model that will answer, also when the user named none."""
    if endpoint.base_url is None:
        from .local.choosing import obtain

        return Path(obtain(endpoint.model, cache, observer).name).name
    if endpoint.model is not None:
        return endpoint.model
    from .maker_apis import transport_for

    with closing(transport_for(endpoint, key, deadline=10)) as transport:
        try:
            offered = transport.models()
        except Exception:  # the first real request reports the failure properly
            offered = None
    model = default_model(endpoint, offered)
    observer.note(f"No model was named, so using {model}; --model chooses another.")
    return model
