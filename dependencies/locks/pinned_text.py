"""The entries of a compiled requirements file. One that does not change keeps its text."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...state.requirements import name_of, release_of
from ...state.text import split_lines
from ..manifests import requirements_txt
from ..manifests.declarations import Fact

_VIA = re.compile(r"[ \t]+# via\b(.*(?:\n[ \t]+#   .*)*)")


@dataclass(frozen=True)
class Entry:
    fact: Fact
    text: str
    """With its hashes and its `# via` comment."""

    @property
    def name(self) -> str:
        return name_of(self.fact.value)

    @property
    def version(self) -> str:
        return release_of(self.fact.value)

    @property
    def via(self) -> set[str]:
        found = _VIA.search(self.text)
        return {word.strip() for word in re.split(r"[,#]", found[1])} - {""} if found else set()

    def pinned(self, version: str, hashes: Sequence[str]) -> "Entry":
        code, sign, comment = re.split(r"(\s+#|\n\Z)", self.text, maxsplit=1)
        spelled = re.split(r"[\s<>=!~;\\]", code.strip(), maxsplit=1)[0]
        marker = re.search(r"\s*;[^\\\n]*?(?=\s*(?:\\|--hash|$))", code)
        if "[" in spelled and "]" not in spelled:
            spelled = code.strip().partition("]")[0] + "]"
        pin = " \\\n    --hash=".join([f"{spelled}=={version}{marker[0] if marker else ''}", *hashes])
        return replace(self, text=pin + sign + comment)

    def annotated(self, via: set[str], on_its_line: bool) -> "Entry":
        bare = re.sub(rf"\s*{_VIA.pattern}", "", self.text).rstrip("\n")
        if not via:
            return replace(self, text=f"{bare}\n")
        if on_its_line:
            return replace(self, text=f"{bare:24}  # via {', '.join(sorted(via))}\n")
        names = f" {min(via)}" if len(via) == 1 else "".join(f"\n    #   {name}" for name in sorted(via))
        return replace(self, text=f"{bare}\n    # via{names}\n")


def pieces_of(text: str) -> list[Entry | str]:
    """Its entries, and the lines between them."""
    facts = {fact.line: fact for fact in requirements_txt.read(text).facts if fact.kind == "requirement"}
    pieces: list[Entry | str] = []
    for number, line in enumerate(split_lines(text if text.endswith("\n") else f"{text}\n"), start=1):
        last = pieces[-1] if pieces else ""
        if number in facts:
            pieces.append(Entry(facts[number], line))
        elif isinstance(last, Entry) and (last.text.endswith("\\\n") or re.match(r"[ \t]+#", line)):
            pieces[-1] = replace(last, text=last.text + line)
        else:
            pieces.append(line)
    return pieces


def entries_of(text: str) -> list[Entry]:
    return [piece for piece in pieces_of(text) if isinstance(piece, Entry)]
