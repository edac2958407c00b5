"""Reasons not to run a repaired project at all."""

import ast
import re

from ..source.syntax import parse
from ..state.attempt import Repair
from ..state.history import History
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .edits import Refused

_RECORDS = (".csv", ".tsv", ".jsonl", ".ndjson", ".dat", ".log")
_COSMETIC_REQUEST = re.compile(r"comment|format|indent|whitespace|pep.?8|style|licen[cs]e|header|quotes", re.IGNORECASE)


def vet(repair: Repair, after: ProjectFiles, spec: Spec, history: History) -> None:
    """Raises Refused."""
    base, original = history.attempt(repair.base), after.of(history.attempt(1).project)
    if spec.changes_behaviour and _is_as_it_came(after, original, spec.goal):
        raise Refused("it leaves the project as it was, without the requested change")
    if spec.options.uses("stalls"):
        fingerprint = after.project.fingerprint
        if fingerprint == base.project.fingerprint:
            pins_dropped = spec.generated and repair.result.add_requirements
            raise Refused("it changes nothing" + (" (a model's version pins are dropped)" if pins_dropped else ""))
        if same := next((attempt for attempt in history.attempts if attempt.project.fingerprint == fingerprint), None):
            raise Refused(f"it gives the same project as attempt {same.number}, which failed")
    if repair.origin != "model":
        return
    if not spec.generated and (lost := _lost_data(after, original, spec)):
        harm = "rewrites" if lost in after else "deletes"
        raise Refused(f"it {harm} {lost}, the user's data; change the code instead")


def _lost_data(files: ProjectFiles, original: ProjectFiles, spec: Spec) -> str | None:
    """A data file of the user's that would not survive, unless their request or hint names it."""
    asked = " ".join([spec.goal, *spec.hints])
    for path in files.changed_from(original):
        if path not in original or path.endswith(".py") or path.rpartition("/")[2] in asked:
            continue
        if path in files and path.lower().endswith(_RECORDS):
            return path
        if path not in files and spec.only_repairs:
            return path
    return None


def _is_as_it_came(files: ProjectFiles, original: ProjectFiles, request: str) -> bool:
    changed = files.changed_from(original)
    if _COSMETIC_REQUEST.search(request):
        return not changed
    return all(
        path in original and path in files and _same_code(original.text(path), files.text(path), path)
        for path in changed
    )


def _same_code(old: str, new: str, path: str) -> bool:
    trees = [parse(text) if path.endswith(".py") else None for text in (old, new)]
    return ast.dump(trees[0]) == ast.dump(trees[1]) if trees[0] and trees[1] else old.split() == new.split()
