"""Which of an endpoint's models is asked when the user named none."""

from ..state.errors import UnavailableError
from ..state.options import Endpoint
from ..state.providers import PROVIDERS

_FEW = 10


def default_model(endpoint: Endpoint, listed: list[str] | None) -> str:
    """`listed` is None when the endpoint gave no list, as it does to a key that may only chat."""
    base_url, defaults = endpoint.base_url, PROVIDERS[endpoint.provider].default_models
    if listed is None:
        return defaults[0]
    for wanted in defaults:
        for name in listed:
            if name in (wanted, f"openai/{wanted}"):
                return name
    chat_models = [name for name in listed if "embed" not in name.lower()]
    if not chat_models:
        raise UnavailableError(f"{base_url} lists no model to chat with; add one there, or name one with --model.")
    if len(chat_models) > _FEW:
        raise UnavailableError(
            f"No model was named, and {base_url} lists {len(chat_models)}, such as {', '.join(chat_models[:5])}; "
            "choose one with --model or SAGE_MODEL."
        )
    return chat_models[0]
