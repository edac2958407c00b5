"""The reasoning effort to ask for once a model has refused the one that the user chose."""

import re
from collections.abc import Sequence
from typing import get_args

from ..state.options import ReasoningEffort

_LEVELS: tuple[str, ...] = get_args(ReasoningEffort)


def nearest_effort(refused: Sequence[str], complaint: str) -> str | None:
    """Nearest to the first that was refused, and of two the nearer to medium. None if the model takes no effort."""
    named = [level for level in _LEVELS if re.search(rf"\b{level}\b", complaint)]
    if not (named or "value" in complaint.lower()):
        return None
    untried = [level for level in _LEVELS if level not in refused]
    offered = [level for level in named if level in untried]

    def distances(level: str) -> list[int]:
        return [abs(_LEVELS.index(level) - _LEVELS.index(other)) for other in (refused[0], "medium")]

    return min(offered or untried, key=distances, default=None)
