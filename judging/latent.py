"""Faults that a run can finish in spite of, and that its user would meet. They bind, so the loop repairs them."""

import re
from collections.abc import Iterator

from ..dependencies.needs import dependencies_of
from ..source.undefined import Undefined, undefined_names
from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.paths import is_test_file
from ..state.spec import Spec
from ..state.text import some_of
from ..workspace.files import ProjectFiles

_MAKES_NAMES = re.compile(r"\b(globals|locals|vars)\(\)(\.update|\.setdefault|\[.*\]\s*=[^=])|\bexec\(")
_FINDS_NAMES = re.compile(r"\b(globals|locals|vars|getattr|eval)\(")
_OF_GETTEXT = ("_", "gettext", "ngettext", "pgettext")


def with_latent_faults(attempt: Attempt, files: ProjectFiles, spec: Spec) -> Attempt:
    """For an attempt that finished."""
    if not spec.policy.looks_past_the_exit_code:
        return attempt
    checks = list(attempt.checks)
    if names := undefined_in_use(files, spec, old=False):
        checks.append(Check(criterion=Criterion(kind="names", source="smoke"), met=False, detail=some_of(names, 6)))
    # What a change displaces may be earlier output, which only its confirming run tells.
    if not spec.job.plans_first_try and (displacing := displacing_output(attempt, files)):
        detail = f"it writes {some_of(displacing, 5)} in their place"
        checks.append(Check(criterion=Criterion(kind="own files", source="smoke"), met=False, detail=detail))
    return attempt.model_copy(update={"checks": checks})


def displacing_output(attempt: Attempt, files: ProjectFiles) -> list[str]:
    beside = files.with_room(attempt.written)
    return [path for path in attempt.written if path not in files and path not in beside]


def undefined_in_use(files: ProjectFiles, spec: Spec, old: bool) -> list[str]:
    """The `old` ones were there before a job that need not mend what failed before it."""
    original, places = files.without_edits(), []
    for path, found in _in_use(files, spec):
        before = original.text(path) if path in original else ""
        line = files.line(path, found.line)
        is_their_line = line in map(str.strip, before.split("\n"))
        is_vouched_for = is_their_line and re.search(r"#\s*noqa(?!:)|#\s*noqa:.*F82", line)
        was_undefined = is_their_line and any(one.name == found.name for one in undefined_names(before, path))
        if not is_vouched_for and old == (spec.job.excuses_old_failures and was_undefined):
            places.append(f"{path}:{found.line}: {found.message}")
    return places


def _in_use(files: ProjectFiles, spec: Spec) -> Iterator[tuple[str, Undefined]]:
    """A notebook has run whole, and what a test lacks shows when it runs. What a change touches is meant for use."""
    changed = files.changed_from(files.without_edits()) if spec.job.changes_behaviour else []
    changed = [path for path in changed if path in files.python]
    paths = list(dict.fromkeys([*dependencies_of(files, spec).files_in_use(), *changed]))
    own = [path for path in paths if path.endswith(".py") and not is_test_file(path)]
    suspects = [(path, found) for path in own for found in undefined_names(files.text(path), path)]
    code = "\n".join(map(files.text, paths)) if suspects else ""
    has_other_callers = spec.kind == "library" or spec.functions or _FINDS_NAMES.search(code)
    for path, found in suspects:
        is_a_builtin = re.search(rf"builtins?_*\b.*\b{found.name}\b", code)
        is_translation = found.name in _OF_GETTEXT and ".install(" in code
        may_be_dead = found.function and not has_other_callers and path not in changed
        is_dead = may_be_dead and len(re.findall(rf"\b{found.function}\b", code)) == 1
        if not (is_a_builtin or is_translation or is_dead or _MAKES_NAMES.search(files.text(path))):
            yield path, found
