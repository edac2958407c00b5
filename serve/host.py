"""What the user decided when they started the server. No call can change it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..state.errors import InputError


@dataclass(frozen=True)
class Host:
    roots: Sequence[Path]
    """Resolved. The first is where a relative path starts."""
    seconds_to_wait: float
    choices: Mapping[str, Any]
    """The endpoint and the sandbox, under the names that `Choices` takes."""

    def allows(self, path: Path) -> bool:
        return any(path.resolve().is_relative_to(root) for root in self.roots)

    def path(self, given: str) -> Path:
        if not given.strip() or "\0" in given:
            raise InputError(f"{given!r} is not a path; give '.' for {self.roots[0]}.")
        path = (self.roots[0] / Path(given).expanduser()).resolve()
        if not self.allows(path):
            roots = ", ".join(map(str, self.roots))
            raise InputError(
                f"{given} is outside the folders that this server may use ({roots}). "
                "Only the user can add one, by starting it with `sage mcp --root DIR`."
            )
        return path
