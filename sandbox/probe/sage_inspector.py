"""Compares names across two environments. It runs first in the older one, and then in the new with that answer.

`python sage_inspector.py older|newer` reads questions.json and writes answers.jsonl, with a line for each.
Those of the second run have the fields of SAGE's `ApiChange`.
"""

from __future__ import annotations

import difflib
import inspect
import json
import re
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import sage_copies as copies
    from . import sage_names as naming
    from . import sage_older_api as older
else:
    import sage_copies as copies
    import sage_names as naming
    import sage_older_api as older

_PERMISSIVE = re.compile(r"\b(BSD|MIT|Apache|PSF|ISC|Python Software Foundation)\b")
_LONGEST_SOURCE = 12_000


def compare(old: dict[str, Any], warned: list[str], error: str) -> dict[str, Any] | None:
    """None when the name is as it was."""
    if old.get("status"):
        return old
    value = naming.look_up(old["name"])
    change = {key: old[key] for key in ("name", "release", "sort", "is_member", "old_parameters")}
    change["uses"] = uses = _still_there(old["uses"])
    change["source"] = old["source"] if len(old["source"]) < _LONGEST_SOURCE else ""
    if value is not naming.MISSING:
        before, after = old["old_parameters"], older.parameters(value)
        if before is None or after is None or (before == after and not old["advice"]):
            return None
        renamed = _renamed(before, after, inspect.getdoc(value) or "")
        return dict(change, status="kept", new_parameters=after, renamed=renamed)
    advice = list(dict.fromkeys([*warned, *old["advice"]]))
    may_copy = _PERMISSIVE.search(old["licence"]) and "GPL" not in old["licence"]
    return dict(
        change,
        status="gone",
        public_owner=next(iter(naming.names_of(naming.look_up(old["name"].rpartition(".")[0]))), "")
        if old["is_member"]
        else "",
        homes=_homes(old),
        advice=advice,
        advised=_advised(old, [*advice, error]),
        lookalikes=_best_of([*filter(naming.exists, old["bases"]), *_near_beside_it(old), *_namesakes(old)], old),
        methods={
            name: _simple_methods(naming.look_up(name))
            for name in uses.values()
            if naming.sort_of(naming.look_up(name)) == "class"
        },
        standalone=copies.standalone(old["definitions"]) if may_copy else "",
        licence=old["licence"],
    )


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


def _near_beside_it(old: dict[str, Any]) -> list[str]:
    parent, _, last = old["name"].rpartition(".")
    owner = naming.look_up(parent) if parent else naming.MISSING
    if owner is naming.MISSING:
        return []
    names = [name for name in dir(owner) if not name.startswith("_")]
    if naming.sort_of(owner) == "module":
        names = [name for name in names if old["sort"] == "value" or naming.offers(owner, name)]
    respelt = [name for name in names if naming.plain_spelling(name) == naming.plain_spelling(last)]
    close = difflib.get_close_matches(last, sorted(set(names) - set(old["neighbours"])))
    near = [f"{parent}.{name}" for name in dict.fromkeys(respelt + close)]
    return [name for name in near if naming.sort_of(naming.look_up(name)) == old["sort"]]


def _namesakes(old: dict[str, Any]) -> list[str]:
    """In what the library itself imports. A first word may have become the module, as in url_x and urllib's x."""
    last = old["name"].rpartition(".")[2]
    first_word, _, rest = last.partition("_")
    if old["is_member"] or old["sort"] not in ("class", "function"):
        return []
    found = []
    for module_name, module in naming.loaded_modules().items():
        if last.isalpha() and last.islower() and "/site-packages/" not in str(vars(module).get("__file__")):
            continue  # Python has a function for most single words, and it means something else
        wanted = {naming.plain_spelling(last)}
        if first_word and module_name.startswith(first_word):
            wanted.add(naming.plain_spelling(rest))
        for name, value in list(vars(module).items()):
            if (
                naming.plain_spelling(name) in wanted
                and naming.sort_of(value) == old["sort"]
                and naming.offers(module, name)
            ):
                found += naming.names_of(value)[:1]
    return [name for name in dict.fromkeys(found) if naming.is_public(name)]


def _simple_methods(kind: type) -> list[str]:
    methods = []
    for name in filter(naming.is_public, dir(kind)):
        with suppress(Exception):
            inspect.signature(getattr(kind, name), follow_wrapped=False).bind("self")
            methods.append(name)
    return methods[:40]


def _renamed(before: list[dict[str, Any]], after: list[dict[str, Any]], docs: str) -> dict[str, list[str]]:
    """The docs name both in one sentence, or the names are alike, or the new one has the old one's place."""
    old_names, new_names = ([parameter["name"] for parameter in side] for side in (before, after))
    added = [parameter for parameter in after if parameter["name"] not in old_names and "*" not in parameter["kind"]]
    sentences = [set(re.findall(r"\w+", sentence)) for sentence in re.split(r"\.\s", docs)]
    renamed = {}
    for position, parameter in enumerate(before):
        name = parameter["name"]
        if name not in new_names:
            found = [new["name"] for new in added if any({name, new["name"]} <= words for words in sentences)]
            found += difflib.get_close_matches(name, [new["name"] for new in added], 2)
            found += [new["name"] for new in added if after.index(new) == position]
            renamed[name] = list(dict.fromkeys(found))
    return renamed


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
