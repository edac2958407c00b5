"""Which models are too small to be believed against a program that runs."""

import re

from ..state.call import Call

_SMALL_BILLIONS = 14
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?b|\d{3}m)(?![a-z\d])")


def is_small(call: Call) -> bool:
    """A model that SAGE serves itself, or one whose name gives a small size, as qwen2.5-coder:7b does."""
    sizes = [float(size[:-1]) if size[-1] == "b" else 1 for size in _SIZE_IN_NAME.findall(call.model.lower())]
    return call.local or (bool(sizes) and max(sizes) <= _SMALL_BILLIONS)
