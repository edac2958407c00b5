"""Which models are too small to be believed against a program that runs, or to be given the usual jobs."""

import math
import re

from ..state.call import Call

_SMALL_BILLIONS = 14
_TINY_BILLIONS = 3
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?b|\d{3}m)(?![a-z\d])")


def is_small(call: Call) -> bool:
    """A model that SAGE serves itself, or one whose name gives a small size, as qwen2.5-coder:7b does."""
    return call.local or has_small_name(call.model)


def has_small_name(model: str) -> bool:
    return _billions(model) <= _SMALL_BILLIONS


def is_tiny(call: Call) -> bool:
    """Such a model is weak and, on the CPU that SAGE serves it from, slow. It gets shorter jobs, and more tries."""
    return call.local and has_tiny_name(call.model)


def has_tiny_name(model: str) -> bool:
    return _billions(model) <= _TINY_BILLIONS


def _billions(model: str) -> float:
    sizes = [float(size[:-1]) if size[-1] == "b" else 1 for size in _SIZE_IN_NAME.findall(model.lower())]
    return max(sizes, default=math.inf)
