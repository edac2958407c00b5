"""What a project did under an older release is the standard that any migration must meet."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest

from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.diagnosis import Reference
from ..state.execution import Execution
from ..state.history import History
from ..state.project import StoredFile
from ..state.spec import Spec
from .contents import NotComparable, difference_in, lines_of, quoted, same_word

_LONG_OUTPUT = "its long output"
_AN_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|\w{16,}|[0-9a-f]{6,}\b(?!\.\d)"
"""A random id must be one word, wherever its digits and dashes fall."""
_WORD = re.compile(rf"{_AN_ID}|-?\d+(?:\.\d+)?(?:e[-+]?\d+)?|\w+|\S")

Words = list[str | None]


def stable_behaviour(first: Attempt, second: Attempt, spec: Spec) -> dict[str, object]:
    """The fields of a `Reference` that two runs agree on. Under a test command, the tests are the standard."""
    one, two = first.execution, second.execution
    if not (one and two and second.passed):
        return {}
    if one.tests and not spec.adds_tests:
        return {"passed": True}
    lines, lines_again = _words(one.results), _words(two.results)
    paths = sorted(one.written.keys() & two.written.keys())
    return {
        "passed": True,
        "stdout": list(map(_agreed, lines, lines_again)) if len(lines) == len(lines_again) else None,
        "lines": lines_of(one.results),
        "printed": [one.whole_stdout, two.whole_stdout] if one.whole_stdout and two.whole_stdout else [],
        "statuses": dict(one.use.statuses.items() & two.use.statuses.items()) if one.use and two.use else {},
        "written": {path: one.written[path] for path in paths},
        "written_again": {path: two.written[path] for path in paths if two.written[path] != one.written[path]},
        "written_paths": paths,
    }


def _words(text: str) -> list[list[str]]:
    return [_WORD.findall(line) for line in lines_of(text)]


def _agreed(first: list[str], second: list[str]) -> Words:
    if len(first) != len(second):
        return [None]
    return [word if word == other else None for word, other in zip(first, second, strict=True)]


def departure_from_reference(attempt: Attempt, history: History, read: Callable[[str], bytes]) -> Attempt:
    """Rejects a migration that exits 0 with other results, whoever proposed it."""
    reference = _standard_for(attempt, history)
    if reference is None or attempt.execution is None:
        return attempt
    releases, contents = ", ".join(reference.releases), dict(_contents(reference, attempt, read))
    difference = _difference(reference, attempt.execution) or next(filter(None, contents.values()), "")
    same_files = [name for name, found in contents.items() if found == "" and name not in reference.written_again]
    if not (difference or reference.has_a_result or same_files):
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


def not_compared(attempt: Attempt, history: History, read: Callable[[str], bytes]) -> list[str]:
    """The files that differ from the reference's in a way that may or may not matter."""
    reference = _standard_for(attempt, history)
    return [name for name, found in _contents(reference, attempt, read) if found is None] if reference else []


def working_reference(attempt: Attempt, history: History) -> Reference | None:
    return next((found for found in history.references_for(attempt) if found.passed), None)


def _standard_for(attempt: Attempt, history: History) -> Reference | None:
    reference = working_reference(attempt, history)
    if reference is None:
        return None
    if attempt.live and not (reference.before_upgrade or history.attempt(reference.attempt).live):
        return None  # the reference is of a run with no network
    # Where SAGE adds the tests, they start only once the program has finished.
    only_tests_fail = reference.before_upgrade and reference.stdout is not None and attempt.tests is not None
    is_the_pin = attempt.repair and attempt.repair.is_pin and attempt.repair.base == reference.attempt
    return reference if (attempt.stage == "finished" or only_tests_fail) and not is_the_pin else None


def _is_the_edits_doing(attempt: Attempt, history: History) -> bool:
    """Results that a new release changed are a failure to repair, where those that an edit changed rule it out."""
    if attempt.repair is None or attempt.repair.base == 1 or not attempt.repair.result.edits:
        return False
    return not any(check.criterion.kind == "reference" for check in history.attempt(attempt.repair.base).unmet)


def _difference(reference: Reference, execution: Execution) -> str:
    if reference.stdout is not None and (mismatch := _mismatch(reference.stdout, reference.lines, execution.results)):
        return f"printed {mismatch}" if execution.results == execution.stdout else f"showed {mismatch}"
    if missing := [path for path in reference.written_paths if path not in execution.written]:
        return f"wrote {missing[0]}, and this does not"
    statuses = execution.use.statuses if execution.use and reference.before_upgrade else {}
    for path, then in sorted(reference.statuses.items()):
        if statuses.get(path, then) != then:
            return f"answered GET {path} with {then} where this gives {statuses[path]}"
    return ""


def _contents(reference: Reference, attempt: Attempt, read: Callable[[str], bytes]) -> Iterator[tuple[str, str | None]]:
    """How each file differs: empty if it does not, and None if that cannot be told."""
    then = reference.environment.versions if reference.environment else {}
    old_versions = {new: then[name] for name, new in attempt.environment.versions.items() if name in then}
    old_versions = {new: old for new, old in old_versions.items() if new.count(".") > 1}
    for name, runs in _outputs(reference, attempt):
        if runs[0].digest == runs[2].digest:
            yield name, ""
            continue
        first, second, now = (read(file.digest) for file in runs)
        try:
            found = difference_in(name, first, second, now, old_versions)
        except NotComparable:
            yield name, None
        else:
            yield name, found and f"wrote in {name} {found}"


def _outputs(reference: Reference, attempt: Attempt) -> Iterator[tuple[str, list[StoredFile]]]:
    """As the first run, the second and this one gave them."""
    if reference.printed and attempt.execution and attempt.execution.whole_stdout and not attempt.execution.use:
        yield _LONG_OUTPUT, [*reference.printed, attempt.execution.whole_stdout]
    for path, file in reference.written.items():
        if path in attempt.written:
            yield path, [file, reference.written_again.get(path, file), attempt.written[path]]


def _mismatch(expected: list[Words], originals: list[str], text: str) -> str:
    for wanted, original, line in zip_longest(expected, originals, lines_of(text)):
        words = _WORD.findall(line or "")
        alike = wanted is not None and len(wanted) == len(words) and all(map(same_word, wanted, words))
        if not alike and not (line is not None and (wanted == [None] or line == original)):
            then = original or " ".join(word or "..." for word in wanted or ())
            return quoted(then, line or "")
    return ""
