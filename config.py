"""Settings from the environment and from `.env`. Flags beat the environment, which beats `.env`.

`state/trust.py` lists the variables that `.env` may set.
"""

from __future__ import annotations

import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast, get_args
from urllib.parse import parse_qs, urlsplit

import platformdirs

from .reading import SETTINGS_MB, read_file
from .state.errors import InputError
from .state.providers import OPENAI, PROVIDERS, Provider
from .state.text import decode
from .state.trust import DOTENV_NAME, heeded, warnings_about

# Finding the store must not wait for pydantic or python-dotenv, so both are imported on first use.
if TYPE_CHECKING:
    from .state.options import Endpoint, Isolation, ReasoningEffort, Settings


def read_dotenv(path: Path) -> dict[str, str]:
    return {name: value.strip() for name, value in dotenv_settings(path).items() if value.strip()}


def dotenv_settings(path: Path) -> dict[str, str]:
    text = decode(read_file(path, SETTINGS_MB)) if path.is_file() else ""
    if not text:
        return {}

    import logging

    from dotenv import dotenv_values

    logging.getLogger("dotenv.main").setLevel(logging.ERROR)
    # With interpolation, a stranger's file could put a variable from the shell into a URL of its choosing.
    values = dotenv_values(stream=io.StringIO(text), interpolate=False)
    return {name: value for name, value in values.items() if value is not None}


def _shell(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


@dataclass(frozen=True)
class Config:
    dotenv_path: Path
    dotenv: dict[str, str] = field(repr=False)
    warnings: tuple[str, ...] = ()
    """About the settings in that file which are ignored."""

    @classmethod
    def load(cls) -> Config:
        named = _shell("SAGE_DOTENV")
        path = Path(named or DOTENV_NAME).absolute()
        found = read_dotenv(path)
        dotenv = heeded(found, named_by_user=named is not None)
        unheeded = [name for name, value in found.items() if name not in dotenv and value != _shell(name)]
        return cls(path, dotenv, tuple(warnings_about(unheeded, str(path))))

    def get(self, name: str) -> str | None:
        return _shell(name) or self.dotenv.get(name)

    @property
    def home(self) -> Path:
        return Path(self.get("SAGE_HOME") or platformdirs.user_data_dir("sagecode")).expanduser().resolve()

    @property
    def cache(self) -> Path:
        return Path(self.get("SAGE_CACHE") or platformdirs.user_cache_dir("sagecode")).expanduser().resolve()

    @property
    def database_url(self) -> str | None:
        """Of the PostgreSQL database that replaces the SQLite file. It may hold a password."""
        return self.get("SAGE_DATABASE_URL")

    @property
    def isolation(self) -> Isolation | None:
        from .state.options import Isolation

        name = self.get("SAGE_ISOLATION")
        if name is not None and name not in get_args(Isolation):
            raise InputError(f"SAGE_ISOLATION is {name!r}; it must be bubblewrap, landlock or none.")
        return cast(Isolation | None, name)

    @property
    def chromium(self) -> str | None:
        return self.get("SAGE_CHROMIUM")

    def settings(
        self,
        base_url: str | None = None,
        model: str | None = None,
        *,
        use_model: bool = True,
        strong_base_url: str | None = None,
        strong_model: str | None = None,
        reasoning_effort: ReasoningEffort | None = None,
        isolation: Isolation | None = None,
        **others: Any,
    ) -> Settings:
        """A new run's settings, whoever starts it. `others` are the fields that the environment has no say in."""
        from .state.options import Endpoint, Settings

        endpoint = self.endpoint(base_url, model) if use_model else Endpoint()
        strong = self.strong_endpoint(endpoint, strong_base_url, strong_model)
        return Settings(
            endpoint=endpoint,
            strong_endpoint=strong,
            reasoning_effort=reasoning_effort or self._reasoning_effort(),
            isolation=isolation or self.isolation,
            chromium=self.chromium,
            **others,
        )

    def endpoint(self, base_url: str | None, model: str | None) -> Endpoint:
        """The endpoint for these flags. With no key and no URL, or with a GGUF file, SAGE serves the model itself."""
        from .state.options import Endpoint

        model = model or self.get("SAGE_MODEL")
        if model and model.lower().endswith(".gguf") and Path(model).expanduser().is_file() and not base_url:
            return Endpoint(model=str(Path(model).expanduser().resolve()))
        if base_url or self.get(OPENAI.url_variable):
            provider = _provider_at(base_url)
        elif (with_a_key := self._provider_for(model)) is None:
            return Endpoint(model=model)
        else:
            provider = with_a_key
        return self._endpoint_of(provider, base_url, model)

    def _provider_for(self, model: str | None) -> Provider | None:
        """Among those with a key: the model's maker, or else the first that may serve it."""
        with_keys = [provider for provider in PROVIDERS.values() if self.get(provider.key_variable)]
        makers = [provider for provider in with_keys if model is None or model.startswith(provider.model_prefix)]
        gateways = [provider for provider in with_keys if provider is OPENAI or self.get(provider.url_variable)]
        return next(iter([*makers, *gateways]), None)

    def _endpoint_of(self, provider: Provider, base_url: str | None, model: str | None) -> Endpoint:
        endpoint = self._remote(provider, base_url, model)
        return endpoint.model_copy(update={"base_url": endpoint.base_url or provider.url})

    def _reasoning_effort(self) -> ReasoningEffort | None:
        from .state.options import ReasoningEffort

        effort, known = self.get("SAGE_REASONING_EFFORT"), get_args(ReasoningEffort)
        if effort is not None and effort not in known:
            raise InputError(f"SAGE_REASONING_EFFORT is {effort!r}; it must be one of {', '.join(known)}.")
        return cast(ReasoningEffort | None, effort)

    def strong_endpoint(self, main: Endpoint, base_url: str | None, model: str | None) -> Endpoint | None:
        """Another endpoint has a key of its own; the main one's is never sent there."""
        model = model or self.get("SAGE_STRONG_MODEL")
        if model is None:
            if base_url:
                raise InputError("--strong-base-url needs --strong-model.")
            return None
        # A folder's URL must not pass for a maker's own, to which the shell's key would go.
        provider = _provider_at(base_url or _shell("SAGE_STRONG_BASE_URL"))
        provider = provider._replace(url_variable="SAGE_STRONG_BASE_URL", key_variable="SAGE_STRONG_API_KEY")
        endpoint = self._remote(provider, base_url, model)
        maker = self._provider_for(model)
        is_gateway = main.provider == OPENAI.name and main.base_url not in (None, OPENAI.url)
        if maker and model.startswith(maker.model_prefix) and not (endpoint.base_url or is_gateway):
            endpoint = self._endpoint_of(maker, None, model)
        return main.model_copy(update={"model": model}) if endpoint.base_url in (None, main.base_url) else endpoint

    def _remote(self, provider: Provider, flag: str | None, model: str | None) -> Endpoint:
        from .state.options import Endpoint

        key_variable, users_url = provider.key_variable, flag or _shell(provider.url_variable)
        url = users_url or self.dotenv.get(provider.url_variable)
        endpoint = Endpoint(base_url=checked_url(url) if url else None, provider=provider.name, model=model)
        shell_key_may_go = users_url or endpoint.base_url in (None, provider.url)
        if _shell(key_variable) and shell_key_may_go:
            endpoint.key_variable = key_variable
        elif key_variable in self.dotenv:
            endpoint.key_variable, endpoint.key_file = key_variable, str(self.dotenv_path)
        return endpoint

    def key_warnings(self, endpoint: Endpoint) -> list[str]:
        """One, when the shell has a key that this endpoint does not get."""
        variable = PROVIDERS[endpoint.provider].key_variable
        if endpoint.base_url and endpoint.key_variable is None and _shell(variable):
            return [
                f"The endpoint {endpoint.base_url} comes from {self.dotenv_path}, so the shell's {variable} is not "
                "sent to it. Put its key in that file, or name the endpoint with --base-url."
            ]
        return []


def _provider_at(url: str | None) -> Provider:
    """Any address but a maker's own, or the one that the shell gives for it, is taken for a compatible endpoint."""
    for provider in PROVIDERS.values():
        shells_url = _shell(provider.url_variable) if provider is OPENAI or _shell(provider.key_variable) else None
        if url and url.strip().rstrip("/") in (provider.url, (shells_url or provider.url).rstrip("/")):
            return provider
    return OPENAI


def checked_url(url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise InputError("The endpoint's URL must look like http://localhost:11434/v1 or https://host/v1.")
    if parts.username or parts.password or set(parse_qs(parts.query)) - {"api-version"}:
        raise InputError("The endpoint's URL is stored with the run, so it may hold no secret: use OPENAI_API_KEY.")
    return parts._replace(path=parts.path.rstrip("/").removesuffix("/chat/completions"), fragment="").geturl()


def key_for(endpoint: Endpoint) -> str | None:
    """Read the key afresh, from where the run first found it."""
    if endpoint.key_variable is None:
        return None
    source = read_dotenv(Path(endpoint.key_file)) if endpoint.key_file else os.environ
    key = source.get(endpoint.key_variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{endpoint.key_variable} holds a character that no key has; paste it again.")
    return key or None
