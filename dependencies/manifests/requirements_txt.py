"""pip's requirements file format: read, edited and repaired line by line."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from packaging.requirements import Requirement

from ...state.sources import SourceKind
from ...state.text import split_lines
from .declarations import Changes, Fact, Kind, Manifest, classify, invisible_character, parse, quoted, spell
from .locations import index_facts
from .requirements_slips import CONDA_BUILD_FOLDER, named_python, recover

_COMMENT = re.compile(r"(?:^|(?<!\s)\s+)#.*")
_OPTION = re.compile(r"(--[a-z-]+|-[a-z])[\s=]*(.*)")
_FILE_OPTIONS: dict[str, Kind] = {
    "-r": "include",
    "--requirement": "include",
    "-c": "constraints",
    "--constraint": "constraints",
}
_SOURCE_OPTIONS: dict[str, SourceKind] = {
    "-i": "index",
    "--index-url": "index",
    "--extra-index-url": "extra-index",
    "-f": "links",
    "--find-links": "links",
}
_IGNORED_OPTION = re.compile(
    r"--(?:trusted-host|pre|(?:no|only|prefer)-binary|require-hashes|use-feature|all-releases|only-final)"
)
_VARIABLE = re.compile(r"\$\{[A-Z0-9_]+\}")
_NAME_AND_RANGE = re.compile(r"([\w.-]+\s*(?:\[[\w\s,.-]*\])?)\s*([<>=!~][^;]*)(;[^$]*)?")
_REQUIREMENT_OPTIONS = re.compile(r"(?<!\s)\s+(?:--hash|--config-settings|--global-option|-C|-\s).*")
_HASH = re.compile(r"\s+--hash[=\s]+(\S+)")


class _Line(NamedTuple):
    """A line together with its continuations."""

    number: int
    raw: str
    code: str
    comment: str

    def replaced(self, codes: Sequence[str]) -> str:
        """Other lines in its place, with its indent, comment and line end."""
        if not codes:
            return ""
        end = self.raw[len(self.raw.rstrip("\r\n")) :]
        indent = self.raw[: len(self.raw) - len(self.raw.lstrip(" \t"))]
        return (end or "\n").join(indent + code for code in (codes[0] + self.comment, *codes[1:])) + end


def read(text: str) -> Manifest:
    facts = []
    for line in _lines(text):
        if fault := _fault(line.code):
            facts.append(Fact("unreadable", fault, line.number))
        if python := named_python(line.code):
            facts.append(Fact("python", python, line.number))
        for index, code in enumerate(_reading(line.code) or []):
            facts += _facts(code, line.number, index)
    return Manifest(facts, declares=True)


def edit(text: str, changes: Changes, append: Sequence[Requirement]) -> str:
    by_place = {fact.place: new for fact, new in changes.items()}
    changed_lines = {fact.line for fact in changes}
    pieces = []
    for line in _lines(text):
        if line.number not in changed_lines:
            pieces.append(line.raw)
            continue
        codes = []
        for index, code in enumerate(_reading(line.code) or []):
            if (line.number, index) not in by_place:
                codes.append(code)
            elif new := by_place[line.number, index]:
                options = _REQUIREMENT_OPTIONS.search(code)
                codes.append(spell(new) + (_HASH.sub("", options[0]) if options else ""))
        pieces.append(line.replaced(codes))
    if append and "".join(pieces).endswith("\\\n"):
        pieces.append("\n")  # or the dangling continuation would swallow the new line
    return "".join(pieces + [spell(requirement) + "\n" for requirement in append])


def repair(text: str) -> str:
    """With each faulty line that has one safe reading spelled as pip wants it."""
    pieces = []
    for line in _lines(text):
        reading = _reading(line.code)
        if reading is None or not _fault(line.code):
            pieces.append(line.raw)
        elif not reading and line.comment:
            pieces.append(line._replace(comment="").replaced([line.comment.lstrip()]))
        else:
            pieces.append(line.replaced(reading))
    return "".join(pieces)


def _lines(text: str) -> Iterator[_Line]:
    physical = split_lines(text)
    start, joined = 0, ""
    for index, raw in enumerate(physical):
        body = raw.rstrip("\r\n")
        is_comment = body.lstrip().startswith("#")
        continues = body.endswith("\\") and not is_comment
        joined += body.rstrip("\\") if continues else " " + body if is_comment else body
        if continues and index + 1 < len(physical):
            continue
        comment = _COMMENT.search(joined)
        code = joined[: comment.start()] if comment else joined
        yield _Line(start + 1, "".join(physical[start : index + 1]), code.strip(), comment[0] if comment else "")
        start, joined = index + 1, ""


def _facts(code: str, line: int, index: int) -> Iterator[Fact]:
    meaning = _meaning(code)
    if meaning is None:
        return
    kind, value = meaning
    if kind == "source":  # one line may hold several options
        for name, place in re.findall(r"""(?<!\S)(--[a-z-]+|-[a-z])[\s=]*("[^"]*"|'[^']*'|(?!-)\S*)""", value):
            if name in _SOURCE_OPTIONS:
                yield from index_facts(_SOURCE_OPTIONS[name], place.strip("\"'"), line)
            elif name == "--no-index":
                yield Fact("no-index", "", line)
        return
    if kind == "variable-bound" and (parts := _NAME_AND_RANGE.fullmatch(value)):
        yield Fact(kind, parts[1].partition("[")[0] + parts[2] + (parts[3] or ""), line)
        kind, value = classify(parts[1] + (parts[3] or ""))
    yield Fact(kind, value, line, place=(line, index), hashes=tuple(_HASH.findall(code)))


def _with_variables(code: str) -> tuple[Kind, str]:
    """A name is sent to the index and shown to the user, so it cannot come from a variable, which may hold a secret."""
    if _NAME_AND_RANGE.fullmatch(code) and parse(_VARIABLE.sub("1.0", code)):
        return "variable-bound", code
    return "unsupported", f"in {quoted(code)}, a variable stands where SAGE takes only a version or a part of a URL."


def _meaning(code: str) -> tuple[Kind, str] | None:
    """What a line says as it stands."""
    code = _COMMENT.sub("", code)
    if not code:
        return None
    option = _OPTION.fullmatch(code)
    if not option:
        code = _REQUIREMENT_OPTIONS.sub("", code)
        kind, meaning = classify(code)
        return _with_variables(code) if kind == "unreadable" and _VARIABLE.search(code) else (kind, meaning)
    name, value = option[1], option[2].strip("\"'")
    if name in _FILE_OPTIONS and value:
        return _FILE_OPTIONS[name], value
    if name in ("-e", "--editable") and value:
        kind, meaning = classify(value)
        return ("located", f"./{value}") if kind == "requirement" else (kind, meaning)
    if any(word.partition("=")[0] in (*_SOURCE_OPTIONS, "--no-index") for word in (name, *value.split())):
        return "source", code
    if _IGNORED_OPTION.fullmatch(name):
        return "note", f"SAGE ignores the option {name}."
    return "unreadable", f"pip does not accept the option {name} written so in a requirements file."


def _fault(code: str) -> str | None:
    if named_python(code) is not None:
        return f"{quoted(code)} names Python itself, which pip cannot install."
    if CONDA_BUILD_FOLDER.fullmatch(code):
        return f"{quoted(code.partition('@')[0])} points to the folder in which conda built it, on another machine."
    meaning = _meaning(code)
    if not meaning or meaning[0] != "unreadable":
        return None
    hidden = invisible_character(code)
    return f"{quoted(code)} holds {hidden}." if hidden else meaning[1]


def _reading(code: str) -> list[str] | None:
    """The valid lines that this one stands for, or None if it has no safe reading."""
    if not _fault(code):
        return [code]
    codes = recover(code)
    return None if codes is None or any(map(_fault, codes)) else codes
