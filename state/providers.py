"""The makers whose keys SAGE takes. Where the user has several, the first is used."""

from typing import NamedTuple


class Provider(NamedTuple):
    name: str
    key_variable: str
    url_variable: str
    url: str
    model_prefix: str
    key_prefixes: tuple[str, ...]
    default_models: tuple[str, ...]
    """The newest first."""


OPENAI = Provider(
    name="openai",
    key_variable="OPENAI_API_KEY",
    url_variable="OPENAI_BASE_URL",
    url="https://api.openai.com/v1",
    model_prefix="gpt-",
    key_prefixes=(),
    default_models=("gpt-6-luna", "gpt-5.6-luna", "gpt-5.4-mini"),
)
ANTHROPIC = Provider(
    name="anthropic",
    key_variable="ANTHROPIC_API_KEY",
    url_variable="ANTHROPIC_BASE_URL",
    url="https://api.anthropic.com",
    model_prefix="claude-",
    key_prefixes=("sk-ant-",),
    default_models=("claude-sonnet-5-6", "claude-sonnet-5-5"),
)
GEMINI = Provider(
    name="gemini",
    key_variable="GEMINI_API_KEY",
    url_variable="GOOGLE_GEMINI_BASE_URL",
    url="https://generativelanguage.googleapis.com",
    model_prefix="gemini-",
    key_prefixes=("AIza", "AQ."),
    default_models=("gemini-4-hydrogen", "gemini-3.8-flash"),
)
PROVIDERS = {provider.name: provider for provider in (OPENAI, ANTHROPIC, GEMINI)}
ANY_KEY = "OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY"


def issuer_of(key: str) -> Provider:
    return next((provider for provider in PROVIDERS.values() if key.startswith(provider.key_prefixes)), OPENAI)
