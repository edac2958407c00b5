"""Converted Python 2 runs with no error where it means something else: 7 / 2 was 3, and is 3.5."""

from ..dependencies.needs import dependencies_of
from ..source.dialects import changed_meanings
from ..state.attempt import Attempt
from ..state.history import History
from ..state.paths import is_test_file
from ..state.spec import Spec
from ..workspace.files import ProjectFiles


def was_converted(attempt: Attempt, spec: Spec, history: History) -> bool:
    is_converted = any(step.repair and step.repair.is_from_python_2 for step in history.lineage(attempt))
    return is_converted and not spec.job.from_scratch


def shifted_lines(attempt: Attempt, files: ProjectFiles, spec: Spec, history: History) -> dict[str, dict[int, str]]:
    """By file, each line that may now give another result, and what on it."""
    paths = dependencies_of(files, spec).files_in_use() if was_converted(attempt, spec, history) else []
    found = {path: dict(changed_meanings(files.text(path))) for path in paths if not is_test_file(path)}
    return {path: lines for path, lines in found.items() if lines}


def checks_a_number(attempt: Attempt) -> bool:
    """A label is printed whatever the value after it."""
    proofs = [check.criterion for check in attempt.checks if check.met and check.strength == "proof"]
    return any(proof.kind != "output" or any(map(str.isdigit, proof.subject)) for proof in proofs)
