"""Which output goes out with a project, and which earlier output a change may take away."""

from ..kinds.catalogue import KINDS
from ..state.attempt import Attempt
from ..state.manual import DOTENV_EXAMPLE
from ..state.project import Tree
from ..state.spec import Spec
from ..state.trust import RECORD_NAME, made_harmless
from ..workspace.files import ProjectFiles
from ..workspace.handover import ASIDE, READMES, read_record, was_generated
from .monitor import Monitor


def changes_a_generated_project(files: ProjectFiles, spec: Spec) -> bool:
    return spec.job.plans_first_try and was_generated(files.without_edits())


def delivers_output(files: ProjectFiles, spec: Spec) -> bool:
    if changes_a_generated_project(files, spec):
        return KINDS[spec.kind].delivers_output and read_record(files[RECORD_NAME]).is_about(spec.options.command)
    return spec.job.from_scratch and KINDS[spec.kind].delivers_output


def outputs_of(attempt: Attempt, files: ProjectFiles, spec: Spec) -> Tree:
    """Never in the place of a file of the user's, even one that SAGE left out."""
    if not delivers_output(files, spec):
        return {}
    outputs = files.with_room(made_harmless(files.with_room(attempt.written), files))
    if attempt.live:  # what it fetched is no part of the project, and its owner's first run must fetch afresh
        return files.with_room(put_aside(outputs)) if spec.job.from_scratch else {}
    return {path: file for path, file in outputs.items() if not spec.left_out_as(path)}


def put_aside(outputs: Tree) -> Tree:
    return {f"{ASIDE}/{path}": file for path, file in outputs.items()}


def outdated_output(files: ProjectFiles, monitor: Monitor) -> list[str] | None:
    """What can go with nothing lost: it is as SAGE delivered it, or the unchanged program makes it again from nothing.

    Any other file that the program writes may hold the user's data.
    """
    if not changes_a_generated_project(files, monitor.spec):
        return None
    if not delivers_output(files, monitor.spec):
        return []
    baseline = monitor.earlier[0]
    original = files.of(baseline.project)
    theirs = {*monitor.spec.protected, *files.changed_from(original), *original.python}
    candidates = {path for path, file in original.stored.items() if path not in theirs and not file.same_as}
    outdated = candidates.intersection(read_record(files[RECORD_NAME]).untouched(original))
    outdated -= {*READMES, DOTENV_EXAMPLE} - baseline.written.keys()
    if rewritten := candidates.intersection(baseline.written) - outdated:
        afresh = monitor.execute(without(original, [*outdated, *rewritten]), baseline.environment, "off").written
        outdated |= {path for path in rewritten & afresh.keys() if afresh[path].digest == files.stored[path].digest}
    return sorted(outdated)


def without(files: ProjectFiles, outdated: list[str] | None) -> ProjectFiles:
    return files.updated(deleted=[*files.project.deleted, *(outdated or ())])


def about_kept_output(attempt: Attempt, files: ProjectFiles, spec: Spec) -> list[str]:
    """`files` are without the outdated output."""
    kept = [path for path in attempt.written if path in files or spec.left_out_as(path)]
    if not (kept and spec.job.plans_first_try and delivers_output(files, spec)):
        return []
    return [f"These may hold your own data, so they stay as they are until you run the project: {', '.join(kept[:5])}."]
