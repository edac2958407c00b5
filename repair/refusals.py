"""Reasons not to run a repaired project at all."""

import ast
import re

from ..judging.oracle import judged_by_tests
from ..source.syntax import parse
from ..state.attempt import Repair
from ..state.run import RunState
from ..state.text import is_binary
from ..workspace.files import ProjectFiles
from .edits import Refused
from .integrity import Change, hidden_problem

_RECORDS = (".csv", ".tsv", ".jsonl", ".ndjson", ".dat", ".log")
_COSMETIC_REQUEST = re.compile(r"comment|format|indent|whitespace|pep.?8|style|licen[cs]e|header|quotes", re.IGNORECASE)


def vet(repair: Repair, before: ProjectFiles, after: ProjectFiles, state: RunState) -> None:
    """Raises Refused."""
    if state.task == "change" and _is_as_it_came(after, state):
        raise Refused("it leaves the project as it was, without the requested change")
    if state.options.uses("stalls"):
        if after.project.fingerprint == before.project.fingerprint:
            pins = " (a model's version pins are dropped)" * bool(state.generated and repair.result.add_requirements)
            raise Refused(f"it changes nothing{pins}")
        if same := next((a for a in state.attempts if a.project.fingerprint == after.project.fingerprint), None):
            raise Refused(f"it gives the same project as attempt {same.number}, which failed")
    if repair.origin == "model" and (lost := _lost_data(after, state)):
        raise Refused(
            f"it {'rewrites' if lost in after else 'deletes'} {lost}, the user's data; change the code instead"
        )
    is_suspect = repair.origin == "model" and state.options.uses("integrity")
    if is_suspect and (problem := hidden_problem(_change(repair, before, after, state))):
        raise Refused(problem)


def _lost_data(files: ProjectFiles, state: RunState) -> str | None:
    """A data file of the user's that would not survive, unless their request or hint names it."""
    if state.generated:
        return None
    original = ProjectFiles(state.attempt(1).project, files.bodies)
    asked = " ".join([state.goal, *state.hints])
    for path in files.changed_from(original):
        if path not in original or path.endswith(".py") or path.rpartition("/")[2] in asked:
            continue
        if path.lower().endswith(_RECORDS) if path in files else state.task == "fix":
            return path
    return None


def _is_as_it_came(files: ProjectFiles, state: RunState) -> bool:
    original = ProjectFiles(state.attempt(1).project, files.bodies)
    changed = files.changed_from(original)
    if _COSMETIC_REQUEST.search(state.goal):
        return not changed
    return all(
        path in original and path in files and _same_code(original.text(path), files.text(path), path)
        for path in changed
    )


def _same_code(old: str, new: str, path: str) -> bool:
    trees = [parse(text) if path.endswith(".py") else None for text in (old, new)]
    return ast.dump(trees[0]) == ast.dump(trees[1]) if trees[0] and trees[1] else old.split() == new.split()


def _change(repair: Repair, before: ProjectFiles, after: ProjectFiles, state: RunState) -> Change:
    paths = after.changed_from(before)
    base = state.attempt(repair.base)
    binding = [criterion for criterion in state.criteria if criterion.binding]
    texts = [
        {path: side.text(path) for path in paths if path in side and not is_binary(side[path])}
        for side in (before, after)
    ]
    return Change(
        before=texts[0],
        after=texts[1],
        frames=[frame for frame in base.crash.frames if frame.own] if base.crash else [],
        exception=base.crash.exception.rpartition(".")[2] if base.crash else "",
        expected_output=[criterion.subject for criterion in binding if criterion.kind == "output"],
        expected_files=[criterion.subject for criterion in binding if criterion.kind == "file"],
        goal=state.goal,
        under_tests=judged_by_tests(state),
        rewrite=repair.redraft or (state.task == "change" and repair.base == 1),
    )
