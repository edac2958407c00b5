"""Which of an endpoint's models is asked when the user named none."""

from ..state.errors import UnavailableError

DEFAULT_MODELS = ("gpt-6-luna", "gpt-5.6-luna", "gpt-5.4-mini")
"""OpenAI's small models, the newest first."""
_FEW = 10


def default_model(base_url: str, listed: list[str] | None) -> str:
    """`listed` is None when the endpoint gave no list, as it does to a key that may only chat."""
    if listed is None:
        return DEFAULT_MODELS[0]
    for wanted in DEFAULT_MODELS:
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
