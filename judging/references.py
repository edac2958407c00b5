"""What a project did under an older release is the standard that any migration must meet."""

import math
import re
from collections.abc import Callable
from itertools import zip_longest

from ..state.attempt import Attempt, Check, Criterion, Execution
from ..state.diagnosis import Reference
from ..state.run import RunState, Update
from ..state.text import shorten
from .history import lineage

# Images, workbooks and the like embed the library's version, so only their existence is compared.
_COMPARED = (".csv", ".tsv", ".json", ".jsonl", ".txt", ".md", ".yaml", ".yml")
_WORD = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|\w+|\S")

Words = list[str | None]


def stable_behaviour(first: Attempt, second: Attempt) -> Update:
    """The fields of a `Reference` that two runs agree on. With tests, the tests are the standard."""
    one, two = first.execution, second.execution
    if not (one and two and second.passed):
        return {}
    if one.tests:
        return {"passed": True}
    lines = [_lines(one.stdout), _lines(two.stdout)]
    return {
        "passed": True,
        "stdout": [_agreed(*pair) for pair in zip(*lines, strict=True)] if len(lines[0]) == len(lines[1]) else None,
        "written": {
            path: file
            for path, file in one.written.items()
            if path.endswith(_COMPARED) and two.written.get(path) == file
        },
        "written_paths": sorted(one.written.keys() & two.written.keys()),
    }


def _lines(text: str) -> list[list[str]]:
    return [_WORD.findall(line) for line in text.splitlines() if line.strip()]


def _agreed(first: list[str], second: list[str]) -> Words:
    if len(first) != len(second):
        return [None]
    return [word if word == other else None for word, other in zip(first, second, strict=True)]


def references_for(attempt: Attempt, state: RunState) -> list[Reference]:
    """Those taken from the same draft. An edit by the user may mean to change the output."""
    chain = lineage(attempt, state)
    edited = max((step.number for step in chain if step.repair and step.repair.origin == "user"), default=0)
    return [
        reference
        for reference in state.references
        if reference.attempt >= edited and lineage(state.attempt(reference.attempt), state)[0].number == chain[0].number
    ]


def departure_from_reference(attempt: Attempt, state: RunState, read: Callable[[str], bytes]) -> Attempt:
    """Rejects a migration that exits 0 with other results, whoever proposed it."""
    reference = next((found for found in references_for(attempt, state) if found.passed), None)
    if reference is None or attempt.execution is None or attempt.stage != "finished":
        return attempt
    is_the_pin = attempt.repair and attempt.repair.author == "pin" and attempt.repair.base == reference.attempt
    if is_the_pin or (reference.stdout is None and not reference.written_paths):
        return attempt
    releases = ", ".join(reference.releases)
    difference = _difference(reference, attempt.execution, read)
    if not difference and not reference.confirms:
        return attempt
    check = Check(criterion=Criterion(kind="reference", subject=releases), met=not difference, detail=difference)
    rejected = f"it changes the results: with {releases} the original code {difference}" if difference else ""
    return attempt.model_copy(update={"checks": [*attempt.checks, check], "rejected": rejected})


def _difference(reference: Reference, execution: Execution, read: Callable[[str], bytes]) -> str:
    if reference.stdout is not None and (mismatch := _mismatch(reference.stdout, execution.stdout)):
        return f"printed {mismatch}"
    if missing := [path for path in reference.written_paths if path not in execution.written]:
        return f"wrote {missing[0]}, and this does not"
    for path, file in reference.written.items():
        if execution.written[path].digest != file.digest:
            then, now = (read(side.digest).decode("utf-8", "replace") for side in (file, execution.written[path]))
            if mismatch := _mismatch([list(words) for words in _lines(then)], now):
                return f"wrote in {path} {mismatch}"
    return ""


def _mismatch(expected: list[Words], text: str) -> str:
    for wanted, line in zip_longest(expected, (line for line in text.splitlines() if line.strip())):
        words = _WORD.findall(line or "")
        alike = wanted is not None and len(wanted) == len(words) and all(map(_same_word, wanted, words))
        if not alike and not (wanted == [None] and line is not None):
            then = re.sub(r" ([^\w\s-])", r"\1", " ".join(word or "..." for word in wanted or ())).replace(" -", "-")
            return f"{shorten(then, 120)!r} where this gives {shorten(line or '', 120)!r}"
    return ""


def _same_word(wanted: str | None, word: str) -> bool:
    """The last digits of a float follow the order of arithmetic, which releases change."""
    try:
        return wanted in (None, word) or ("." in word and math.isclose(float(str(wanted)), float(word), rel_tol=1e-11))
    except ValueError:
        return False
