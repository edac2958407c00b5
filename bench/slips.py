"""The wrong versions of an application: small edits of its reference, as `slips.toml` holds them."""

from collections.abc import Mapping

from pydantic import BaseModel, Field

from ..state.text import decode
from .records import MOST_SLIPS


class Slip(BaseModel, extra="forbid"):
    breaks: str = Field(min_length=1)
    """The goal's words that the edited program no longer meets."""
    path: str
    find: str
    replace: str


class SlipsFile(BaseModel, extra="forbid"):
    interface: str = ""
    """What tests may use that the goal does not give, such as a game's rules."""
    slips: dict[str, Slip] = Field(min_length=1, max_length=MOST_SLIPS)

    def versions(self, goal: str, reference: Mapping[str, bytes]) -> dict[str, dict[str, bytes]]:
        """The files of each, by its name. Raises ValueError."""
        versions = {}
        for name, slip in self.slips.items():
            text = decode(reference.get(slip.path, b""), slip.path)
            if slip.breaks not in goal:
                raise ValueError(f"what {name} breaks is no quote of the goal")
            if not slip.find or text.count(slip.find) != 1:
                raise ValueError(f"what {name} finds must occur exactly once in reference/{slip.path}")
            if slip.replace == slip.find:
                raise ValueError(f"{name} changes nothing")
            versions[name] = {**reference, slip.path: text.replace(slip.find, slip.replace).encode()}
        return versions
