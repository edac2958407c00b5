"""What a verified repair taught about a library. It holds nothing of the project that taught it."""

import json

from .project import Frozen, digest_of

PLACEHOLDERS = "In a change, _0, _1 and so on stand for any expression, and *_rest for any further arguments."


class Rewrite(Frozen):
    """Two pieces of code, such as `_0.append(_1)` and `pandas.concat([_0, _1])`.

    `_0`, `_1` and so on stand for any expression, and `*_rest` for any further arguments. Every other name is
    absolute, whatever a file imports it as.
    """

    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.before} -> {self.after}"


class Lesson(Frozen):
    exception: str
    """The exception or warning class, or 'install'."""
    library: str = ""
    terms: list[str] = []
    """The library's own names that the failure mentions."""
    versions: dict[str, str] = {}
    rewrite: Rewrite | None = None
    add_requirements: list[str] = []
    remove_requirements: list[str] = []

    @property
    def id(self) -> str:
        return digest_of(json.dumps(self.model_dump(exclude={"versions"}), sort_keys=True).encode())[:8]

    @property
    def signature(self) -> str:
        where = f"{self.exception} in {self.library}" if self.library else self.exception
        return f"{where}: {', '.join(self.terms)}" if self.terms else where

    @property
    def change(self) -> str:
        parts = [str(self.rewrite)] if self.rewrite else []
        parts += [f"add {name}" for name in self.add_requirements]
        parts += [f"remove {name}" for name in self.remove_requirements]
        return "; ".join(parts)
