"""Dependencies in TOML: arrays of PEP 508 strings, and the tables of Poetry and Pipenv."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from tomlkit.items import Array, InlineTable, String

from .declarations import (
    Changes,
    Fact,
    Kind,
    Place,
    classify,
    in_quotes,
    invisible_character,
    quoted,
    spell,
    version_range,
)
from .locations import located_by
from .poetry_versions import pep440_range, python_marker

_RENAMED = "entry being renamed"
_MARKER_KEYS = ("os_name", "sys_platform", "platform_machine", "platform_system", "python_version")


def load(text: str) -> dict[str, Any] | Fact:
    """The document, or its syntax error."""
    try:
        return tomllib.loads(text)
    except RecursionError:
        return Fact("unsupported", "it is nested too deeply.", 1)
    except tomllib.TOMLDecodeError as error:
        reason, _, position = str(error).partition(" (at ")
        found = re.match(r"line (\d+)", position)
        line = int(found[1]) if found else text.count("\n") or 1
        hidden = invisible_character(text.split("\n")[line - 1])
        return Fact("unreadable", f"this is not valid TOML ({f'it holds {hidden}' if hidden else reason}).", line)


def salvage(text: str) -> list[Fact]:
    """The requirements that can still be made out in a document with a syntax error."""
    string = r""""[^"\n]*"|'[^'\n]*'"""
    array = re.search(rf"^\s*dependencies\s*=\s*\[((?:{string}|#.*|[\s,])*+)", text, re.MULTILINE)
    words = re.findall(rf"{string}|#.*", array[1]) if array else []
    facts = [Fact(*classify(word[1:-1]), line_of(text, word)) for word in words if word[0] != "#"]
    return [fact for fact in facts if fact.kind == "requirement"]


def at(document: Any, place: Place) -> Any:
    for key in place:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def table_at(document: Any, place: Place) -> dict[str, Any]:
    table = at(document, place)
    return table if isinstance(table, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def line_of(text: str, *words: object) -> int:
    """The line of the last word, each looked for after the one before: TOML parsers keep no positions."""
    position = 0
    for word in map(str, words):
        if (first := text.find(word, position)) < 0:
            continue
        pattern = re.compile(rf"^[^#\n]*?(?<![\w-]){re.escape(word)}(?![\w-])", re.MULTILINE)
        found = pattern.search(text, text.rfind("\n", 0, first) + 1)  # from that line, as the pattern is slow
        position = found.start() if found else position
    return text.count("\n", 0, position) + 1


def array_facts(text: str, document: Any, place: Place, group: str = "") -> Iterator[Fact]:
    array = at(document, place)
    if array is not None and not isinstance(array, list):
        yield Fact("unreadable", f"{quoted(str(place[-1]))} must be an array of strings.", line_of(text, *place), group)
        return
    for index, entry in enumerate(array or []):
        line = line_of(text, *place, entry)
        if included := at(entry, ("include-group",)):
            yield Fact("group", str(included), line, group)
        elif isinstance(entry, str):
            yield Fact(*classify(entry), line, group, (*place, index))
        else:
            yield Fact("unreadable", f"{quoted(str(entry))} is not a string.", line, group)


def table_facts(text: str, document: Any, place: Place, group: str = "") -> Iterator[Fact]:
    """Entries such as `name = "^1.2"`. An optional one counts only for the Poetry extras that list it."""
    extras = table_at(document, ("tool", "poetry", "extras"))
    for name, value in table_at(document, place).items():
        if name.lower() == "python":
            continue
        for index, entry in enumerate(value if isinstance(value, list) else [value]):
            details = entry if isinstance(entry, dict) else {"version": entry}
            position = (*place, name, index) if isinstance(value, list) else (*place, name)
            groups = _extras_with(name, extras) if details.get("optional") else [group]
            for each in groups:
                yield Fact(*_table_entry(name, details), line_of(text, *place, name), each, position)


def _extras_with(name: str, extras: dict[str, Any]) -> list[str]:
    return [
        extra
        for extra, names in extras.items()
        if isinstance(names, list) and canonicalize_name(name) in (canonicalize_name(str(each)) for each in names)
    ]


def _table_entry(name: str, details: dict[str, Any]) -> tuple[Kind, str]:
    extras = details.get("extras")
    brackets = f"[{','.join(map(str, extras))}]" if isinstance(extras, list) and extras else ""
    try:
        python = python_marker(str(details["python"])) if "python" in details else ""
        versions = pep440_range(str(details.get("version", "*")))
    except ValueError:
        return "unreadable", f"{quoted(name)} has a range of versions that is not valid."
    markers = [f"{key} {details[key]}" for key in _MARKER_KEYS if key in details]
    markers += [str(details.get("markers", "")), python]
    markers += [f"sys_platform == '{details['platform']}'"] if "platform" in details else []
    markers = [marker for marker in markers if marker]
    marker = " and ".join(f"({each})" if " or " in each and len(markers) > 1 else each for each in markers)
    entry = located_by(name, brackets, details) or name + brackets + versions
    return classify(f"{entry} ; {marker}" if marker else entry)


def edit(text: str, changes: Changes, append: Sequence[Requirement], main: Place, as_table: bool = False) -> str:
    """Apply the changes, and add to the array or table at `main`."""
    document = tomlkit.parse(text)
    if append:
        _append(document, main, append, as_table)
    renamed: dict[str, Requirement] = {}
    # From the end, so that a removal moves no entry that is still to be changed.
    for place, (fact, new) in reversed({fact.place: (fact, new) for fact, new in changes.items()}.items()):
        holder = _reach(document, place[:-1])
        if new is None:
            del holder[place[-1]]
            # Poetry's list of alternatives for one name goes with its last item.
            if not holder and isinstance(place[-1], int) and place[-2:-1] == (Requirement(fact.value).name,):
                del _reach(document, place[:-2])[place[-2]]
        elif _replace(holder, place, Requirement(fact.value), new):
            name_at = len(place) - 1 - isinstance(place[-1], int)
            renamed[f"{_RENAMED} {len(renamed)}"] = new
            _reach(document, place[:name_at])[place[name_at]] = next(reversed(renamed))
    text = document.as_string()
    # tomlkit cannot rename a key where it stands.
    for placeholder, new in renamed.items():
        line = tomlkit.dumps({new.name: _table_value(new)}).strip().replace("\\", r"\\")
        text = re.sub(rf"""(?:[\w.-]+|"[\w.-]+"|'[\w.-]+')[ \t]*=[ \t]*"{placeholder}\"""", line, text)
    return text


def _reach(document: Any, place: Place) -> Any:
    return reduce(getitem, place, document)


def _replace(holder: Any, place: Place, old: Requirement, new: Requirement) -> bool:
    """Put `new` in an entry's place. True if that takes a new key, which is left to the caller."""
    key, entry = place[-1], holder[place[-1]]
    if isinstance(key, int) and isinstance(entry, str):
        space = " " if re.match(r"[^<>=!~;]+ [<>=!~]", entry) else ""
        holder[key] = _string_like(entry, re.sub(r"^[^<>=!~;]+(?=[<>=!~])", rf"\g<0>{space}", spell(new)))
    elif canonicalize_name(old.name) != canonicalize_name(new.name):
        return True
    elif isinstance(entry, dict):
        entry["version"] = _range_like(entry.get("version"), new)
        if new.extras != old.extras:
            entry["extras"] = sorted(new.extras)
        if new.marker != old.marker:
            for stale in entry.keys() & {"python", "platform", *_MARKER_KEYS}:
                del entry[stale]
            entry["markers"] = _string_like(None, str(new.marker))
    else:
        holder[key] = _table_value(new, entry)
    return False


def _append(document: Any, main: Place, requirements: Sequence[Requirement], as_table: bool) -> None:
    holder = _reach(document, main[:-1])
    if main[-1] not in holder:
        holder[main[-1]] = tomlkit.table() if as_table else tomlkit.array()
    entries = holder[main[-1]]
    for requirement in requirements:
        if isinstance(entries, Array):
            entries.append(_string_like(entries[-1] if entries else None, spell(requirement)))
        else:
            entries[requirement.name] = _table_value(requirement)


def _string_like(model: object, text: str) -> String:
    literal = isinstance(model, String) and model.as_string().startswith("'")
    return tomlkit.string(in_quotes(text, "'" if literal else '"')[1:-1], literal=literal)


def _range_like(model: object, requirement: Requirement) -> String:
    """With Poetry's caret, tilde or bare version, where the entry had one and that says the same."""
    written = version_range(requirement) or "*"
    style = re.fullmatch(r"([\^~]?)\d[\d.*]*", str(model))
    if style and (floor := re.match(r"[>=]=([\d.*]+)(?:,|$)", written)):
        short = style[1] + floor[1]
        if requirement.specifier == pep440_range(short):
            written = short
    return _string_like(model, written)


def _table_value(requirement: Requirement, model: object = None) -> String | InlineTable:
    version = _range_like(model, requirement)
    if not requirement.extras and not requirement.marker:
        return version
    table = tomlkit.inline_table()
    table["version"] = version
    if requirement.extras:
        table["extras"] = sorted(requirement.extras)
    if requirement.marker:
        table["markers"] = _string_like(model, str(requirement.marker))
    return table
