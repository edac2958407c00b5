"""Compares names across two environments. It runs first in the older one, and then in the new with that answer.

`python sage_inspector.py older|newer` reads questions.json and writes answers.jsonl, with a line for each.
Those of the second run have the fields of SAGE's `ApiChange`.
"""

from __future__ import annotations

import json
import re
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import sage_names as naming
import sage_older_api as older

_LONGEST_SOURCE = 12_000


def compare(old: dict[str, Any], warned: list[str], error: str) -> dict[str, Any] | None:
    """None when the name is as it was."""
    value = naming.look_up(old["name"])
    change = {key: old[key] for key in ("name", "release", "sort", "is_member", "old_parameters")}
    change["uses"] = _still_there(old["uses"])
    change["source"] = old["source"] if len(old["source"]) < _LONGEST_SOURCE else ""
    if value is not naming.MISSING:
        before, after = old["old_parameters"], older.parameters(value)
        if before is None or after is None or before == after:
            return None
        return dict(change, status="kept", new_parameters=after)
    advice = list(dict.fromkeys([*warned, *old["advice"]]))
    return dict(change, status="gone", homes=_homes(old), advice=advice, advised=_advised(old, [*advice, error]))


def _still_there(uses: dict[str, list[str]]) -> dict[str, str]:
    found = {written: next(filter(naming.exists, homes), "") for written, homes in uses.items()}
    return {written: home for written, home in found.items() if home}


def _homes(old: dict[str, Any]) -> list[str]:
    homes = []
    for home in filter(naming.exists, old["homes"]):
        value = naming.look_up(home)
        if old["literal"] and older.literal(value) != old["literal"]:
            continue
        # What was private may be offered by now.
        homes += [home] if naming.is_public(home) or old["literal"] else [*naming.names_of(value), home]
    return _best_of(homes, old)[:2]


def _best_of(names: list[str], old: dict[str, Any]) -> list[str]:
    """One for each object. Private ones count only where there is no other, and the old module comes first."""
    parent = old["name"].rpartition(".")[0]
    public = [name for name in names if naming.is_public(name)]
    by_object: dict[int, tuple[str, Any]] = {}
    for name in sorted(public or names, key=lambda name: name.rpartition(".")[0] != parent):
        value = naming.look_up(name)
        by_object.setdefault(id(value), (name, value))
    return [name for name, _ in by_object.values()][:3]


def _fits(value: Any, old: dict[str, Any]) -> bool:
    if value is naming.MISSING:
        return False
    return naming.sort_of(value) == old["sort"] or {naming.sort_of(value), old["sort"]} == {"class", "function"}


def _advised(old: dict[str, Any], messages: list[str]) -> dict[str, str]:
    advised = {}
    for word in sorted(set(re.findall(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)*", " ".join(messages)))):
        for name in _readings(word, old["name"]):
            if naming.sort_of(naming.look_up(name)) == "module" != old["sort"]:  # its new module, named alone
                name = f"{name}.{old['name'].rpartition('.')[2]}"
            # Many plain words, and a submodule's own last name, are also modules of Python's.
            is_chance = old["sort"] == "module" and "." in old["name"] and "." not in name
            if _fits(naming.look_up(name), old) and not is_chance:
                advised[word] = name
                break
    return advised


def _readings(word: str, old_name: str) -> list[str]:
    """A message may write a name in full, from any module above the old one, or after a variable or `np.`."""
    parts = old_name.split(".")
    places = [".".join(parts[:length]) for length in range(len(parts) - 1, 0, -1)]
    near = [f"{place}.{word}" for place in places]
    tail = word.partition(".")[2]
    if tail:
        return [word, *near, *(f"{place}.{tail}" for place in places)]
    if word in sys.modules:
        return [word, *near]
    return [*near, word] if naming.sort_of(naming.look_up(f"builtins.{word}")) == "class" else near


def main() -> None:
    answer_for: Any = older.describe if sys.argv[1] == "older" else compare
    warnings.simplefilter("ignore")
    questions = json.loads(Path("questions.json").read_text(encoding="utf-8"))
    with Path("answers.jsonl").open("w", encoding="utf-8") as answers:
        for question in questions:
            answer = None
            with suppress(Exception):  # any object may misbehave, and the other names still count
                answer = answer_for(*question)
            print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
