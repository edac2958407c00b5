"""What a project did under an older release is the standard that any migration must meet."""

import math
import re
from collections.abc import Callable
from itertools import zip_longest

from ..state.attempt import Attempt, Check, Criterion, Execution
from ..state.diagnosis import Reference
from ..state.history import History
from ..state.spec import Spec
from ..state.text import shorten

# Images, workbooks and the like embed the library's version, so only their existence is compared.
_COMPARED = (".csv", ".tsv", ".json", ".jsonl", ".txt", ".md", ".yaml", ".yml")
_WORD = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|\w+|\S")

Words = list[str | None]


def stable_behaviour(first: Attempt, second: Attempt, spec: Spec) -> dict[str, object]:
    """The fields of a `Reference` that two runs agree on. Under a test command, the tests are the standard."""
    one, two = first.execution, second.execution
    if not (one and two and second.passed):
        return {}
    if one.tests and not spec.adds_tests:
        return {"passed": True}
    lines, lines_again = _words(one.results), _words(two.results)
    texts = [path for path in one.written if path.endswith(_COMPARED)]
    return {
        "passed": True,
        "stdout": list(map(_agreed, lines, lines_again)) if len(lines) == len(lines_again) else None,
        "lines": _lines(one.results),
        "written": {path: one.written[path] for path in texts if two.written.get(path) == one.written[path]},
        "written_paths": sorted(one.written.keys() & two.written.keys()),
    }


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _words(text: str) -> list[list[str]]:
    return [_WORD.findall(line) for line in _lines(text)]


def _agreed(first: list[str], second: list[str]) -> Words:
    if len(first) != len(second):
        return [None]
    return [word if word == other else None for word, other in zip(first, second, strict=True)]


def departure_from_reference(attempt: Attempt, history: History, read: Callable[[str], bytes]) -> Attempt:
    """Rejects a migration that exits 0 with other results, whoever proposed it."""
    reference = next((found for found in history.references_for(attempt) if found.passed), None)
    if reference is None or attempt.execution is None:
        return attempt
    if attempt.live and not (reference.before_upgrade or history.attempt(reference.attempt).live):
        return attempt  # the reference is of a run with no network
    # Where SAGE adds the tests, they start only once the program has finished.
    only_tests_fail = reference.before_upgrade and reference.stdout is not None and attempt.tests is not None
    if attempt.stage != "finished" and not only_tests_fail:
        return attempt
    is_the_pin = attempt.repair and attempt.repair.is_pin and attempt.repair.base == reference.attempt
    if is_the_pin or (reference.stdout is None and not reference.written_paths):
        return attempt
    releases = ", ".join(reference.releases)
    difference = _difference(reference, attempt.execution, read)
    if not difference and not reference.confirms:
        return attempt
    check = Check(
        criterion=Criterion(kind="reference", subject=releases, source="generated"),
        met=not difference,
        detail=difference,
    )
    rejected = f"it changes the results: with {releases} the original code {difference}" if difference else ""
    if reference.before_upgrade and not _is_the_edits_doing(attempt, history):
        rejected = ""
    return attempt.model_copy(update={"checks": [*attempt.checks, check], "rejected": rejected})


def _is_the_edits_doing(attempt: Attempt, history: History) -> bool:
    """Results that a new release changed are a failure to repair, where those that an edit changed rule it out."""
    if attempt.repair is None or attempt.repair.base == 1 or not attempt.repair.result.edits:
        return False
    return not any(check.criterion.kind == "reference" for check in history.attempt(attempt.repair.base).unmet)


def _difference(reference: Reference, execution: Execution, read: Callable[[str], bytes]) -> str:
    if reference.stdout is not None and (mismatch := _mismatch(reference.stdout, reference.lines, execution.results)):
        return f"printed {mismatch}" if execution.results == execution.stdout else f"showed {mismatch}"
    if missing := [path for path in reference.written_paths if path not in execution.written]:
        return f"wrote {missing[0]}, and this does not"
    for path, file in reference.written.items():
        if execution.written[path].digest != file.digest:
            then, now = (read(side.digest).decode("utf-8", "replace") for side in (file, execution.written[path]))
            if mismatch := _mismatch([list(words) for words in _words(then)], _lines(then), now):
                return f"wrote in {path} {mismatch}"
    return ""


def _mismatch(expected: list[Words], originals: list[str], text: str) -> str:
    for wanted, original, line in zip_longest(expected, originals, _lines(text)):
        words = _WORD.findall(line or "")
        alike = wanted is not None and len(wanted) == len(words) and all(map(_same_word, wanted, words))
        if not alike and not (wanted == [None] and line is not None):
            then = original or " ".join(word or "..." for word in wanted or ())
            return _quoted(then, line or "")
    return ""


def _quoted(then: str, now: str) -> str:
    """Long lines are quoted from shortly before the place where they part."""
    alike = next((place for place, (one, other) in enumerate(zip_longest(then, now)) if one != other), 0)
    start = max(alike - 60, 0)
    then, now = (shorten(f"...{line[start:]}" if start else line, 120) for line in (then, now))
    return f"{then!r} where this gives {now!r}"


def _same_word(wanted: str | None, word: str) -> bool:
    """The last digits of a float follow the order of arithmetic, which releases change."""
    try:
        return wanted in (None, word) or ("." in word and math.isclose(float(str(wanted)), float(word), rel_tol=1e-11))
    except ValueError:
        return False
