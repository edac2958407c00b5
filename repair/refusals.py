"""Reasons not to run a repaired project at all."""

import ast

from ..source.syntax import parse
from ..state.attempt import Repair
from ..state.history import History
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from ..workspace.secrets import mask_of_files
from ..workspace.suites import coders_tests
from .edits import Refused


def vet(repair: Repair, after: ProjectFiles, spec: Spec, history: History) -> None:
    """Raises Refused."""
    base, original = history.attempt(repair.base), after.of(history.attempt(1).project)
    if spec.job.changes_behaviour and _is_as_it_came(after, original, spec):
        raise Refused("it leaves the project as it was, without the requested change")
    if spec.policy.escalates:
        fingerprint = after.project.fingerprint
        if fingerprint == base.project.fingerprint:
            pins_dropped = spec.job.from_scratch and repair.result.add_requirements
            raise Refused("it changes nothing" + (" (a model's version pins are dropped)" if pins_dropped else ""))
        if same := next((attempt for attempt in history.attempts if attempt.project.fingerprint == fingerprint), None):
            raise Refused(f"it gives the same project as attempt {same.number}, which failed")
    if repair.origin == "model" and not (spec.goal or spec.hints):
        _check_secrets_kept(after.of(base.project), after)


def _check_secrets_kept(before: ProjectFiles, after: ProjectFiles) -> None:
    """A model that has seen only a placeholder may write something else in its place, or copy it into other files."""
    mask = mask_of_files(before.project.base, before.bodies)
    for path in after.changed_from(before):
        old, new = (side.text(path) if path in side else "" for side in (before, after))
        lost = {secret.value for secret in mask.found_in(old) if secret.value not in new}
        spread = {secret.value for secret in mask.found_in(new) if secret.value not in old}
        if values := lost | spread:
            placeholder = f"<secret-{min(mask.numbers[value] for value in values)}>"
            raise Refused(f"it adds or removes {placeholder} in {path}; keep each placeholder exactly where it is")


def _is_as_it_came(files: ProjectFiles, original: ProjectFiles, spec: Spec) -> bool:
    """New tests are no change, unless the plan lists them. Nor are comments, unless the request is for no more."""
    planned = [file.path for file in spec.plan.files] if spec.plan else []
    unasked = coders_tests(files, spec.options).keys() - planned
    changed = [path for path in files.changed_from(original) if path not in unasked]
    if spec.plan and spec.plan.keeps_behaviour:
        return not changed
    return all(
        path in original and path in files and _same_code(original.text(path), files.text(path), path)
        for path in changed
    )


def _same_code(old: str, new: str, path: str) -> bool:
    trees = [parse(text) if path.endswith(".py") else None for text in (old, new)]
    return ast.dump(trees[0]) == ast.dump(trees[1]) if trees[0] and trees[1] else old.split() == new.split()
