"""Converted Python 2 runs with no error where it means something else: 7 / 2 was 3, and is 3.5."""

from collections.abc import Collection

from ..dependencies.needs import dependencies_of
from ..source.dialects import SHIFTED, changed_meanings, with_python_2_arithmetic
from ..state.attempt import Attempt
from ..state.history import History
from ..state.paths import is_test_file
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .differences import behaves_alike
from .monitor import Monitor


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


def shifts_unnoticed(clean: Attempt, files: ProjectFiles, paths: Collection[str], monitor: Monitor) -> bool:
    """With Python 2's arithmetic it gives other results, and passes the same checks."""
    if not paths or clean.live:
        return False
    emulated = files.with_text({path: with_python_2_arithmetic(files.text(path)) for path in paths})
    as_it_was = monitor.run(emulated, clean.environment, "off")
    written = {path: file for path, file in as_it_was.written.items() if not path.endswith(SHIFTED)}
    if not (as_it_was.passed and as_it_was.execution) or written == as_it_was.written:
        return False
    execution = as_it_was.execution.model_copy(update={"written": written})
    return not behaves_alike(clean, as_it_was.model_copy(update={"execution": execution}), monitor.spec)
