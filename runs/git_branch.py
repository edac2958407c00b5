"""`--branch`: a verified result as commits on a new branch, one for each repair.

A forge acts on a commit's message: it closes issues, notifies people and skips CI. So no text of a program's or a
model's is ever put in one.
"""

import re
import textwrap
from pathlib import Path, PurePosixPath

from ..state.attempt import Attempt
from ..state.errors import InputError
from ..state.options import Settings
from ..state.project import Environment, Project
from ..state.run import Result, RunState
from ..state.text import counted, some_of
from ..state.trust import RECORD_NAME
from ..workspace.files import Bodies, ProjectFiles
from ..workspace.folders import Selection
from ..workspace.handover import read_record
from ..workspace.logins import WithLogins
from ..workspace.repository import Commit, Repository
from .exports import delivered_files
from .upgrade_summary import moves_of, title_of

_PLAIN_NAME = re.compile(r"\w+(\.\w+)?", re.ASCII)


def keep_committed(selection: Selection, source: Path, branch: str) -> tuple[str, list[str]]:
    """What is tested must be what the branch will hold. Gives the commit to start from, and warnings."""
    repository = Repository((source if source.is_dir() else source.parent).resolve())
    base = repository.start_for(branch)
    changed, untracked = repository.uncommitted(base, list(selection.files))
    if changed or (untracked and len(untracked) == len(selection.files)) or source.name in untracked:
        raise InputError(
            f"--branch starts from the latest commit, and {some_of(changed or untracked, 5)} would differ from what is "
            "tested. Commit or stash that first, or use --apply. If it is behind a git filter and you have not edited "
            "it, run `git status`, which lets git see that."
        )
    for name in untracked:
        del selection.files[name]
    empty_folders = [name for name in selection.left_out if name.endswith("/")]  # which git cannot hold
    selection.left_out = [name for name in selection.left_out if name not in empty_folders] + untracked
    absent = untracked + empty_folders
    warning = f"These are not committed, so they were left out, as they will be from the branch: {some_of(absent, 5)}."
    return base, [warning] if absent else []


def with_branch_base(settings: Settings, state: RunState, bodies: Bodies) -> Settings:
    """For a run that took its files before a branch was asked for."""
    assert settings.branch is not None and settings.source_dir
    repository = Repository(Path(settings.source_dir))
    base = repository.start_for(settings.branch)
    taken = WithLogins(ProjectFiles(Project(base=state.project.base), bodies), settings.source_dir)
    handed_over = {file.path for file in state.inputs} - set(read_record(taken.get(RECORD_NAME)).inputs)
    paths = {name: repository.folder / name for name in taken.keys() - handed_over}
    differing = [name for name, path in paths.items() if not path.is_file() or path.read_bytes() != taken[name]]
    if differing := differing or [name for names in repository.uncommitted(base, list(paths)) for name in names]:
        raise InputError(
            f"--branch starts from the latest commit, where {some_of(sorted(differing), 5)} is not as this run "
            "found it. Start a new run with --branch."
        )
    return settings.model_copy(update={"branch_base": base})


def put_on_branch(result: Result, state: RunState, settings: Settings, bodies: Bodies) -> Result:
    """Safe to repeat after a crash."""
    if not (settings.branch and settings.branch_base and settings.source_dir):
        return result
    if result.stop_reason == "changed_meanwhile":
        return result
    if result.status != "verified" or not result.changed_files:
        reason = "Nothing was verified" if result.status != "verified" else "Nothing had to change"
        return result.model_copy(update={"warnings": [*result.warnings, f"{reason}, so no branch was made."]})
    repository, trailer = Repository(Path(settings.source_dir)), f"Sage-Run: {result.run_id}"
    tip = repository.resolve(f"refs/heads/{settings.branch}")
    if not (tip and trailer in repository.message_of(tip)):
        try:
            repository.check_new_branch(settings.branch)
            commits = _commits(state, bodies, settings.source_dir, trailer)
            repository.add_branch(settings.branch, settings.branch_base, commits)
        except InputError as error:
            raise InputError(
                f"The result is verified, but no branch was made: {str(error).removeprefix('--branch: ').rstrip('.')}. "
                f"`sage export {result.run_id} --format patch` gives it as a patch."
            ) from error
    return result.model_copy(update={"branch": settings.branch})


def _commits(state: RunState, bodies: Bodies, folder: str, trailer: str) -> list[Commit]:
    """A file takes its delivered form in the last commit that touches it, so the tip is what was verified."""
    assert state.delivered is not None
    held = WithLogins(ProjectFiles(state.attempt(1).project, bodies), folder)
    final = WithLogins(delivered_files(state, bodies), folder)
    if state.upgrade:
        return _commits_of_an_upgrade(state, held, final, folder, trailer)
    changed = final.changed_from(held)
    steps = state.history.repairs(state.delivered)
    touched = [[path for path in _paths_of(step, state, bodies) if path in changed] for step in steps]
    commits = []
    for position, step in enumerate(steps):
        later = {path for paths in touched[position + 1 :] for path in paths}
        then = WithLogins(ProjectFiles(step.project, bodies), folder)
        if files := {path: (then if path in later else final).get(path) for path in touched[position]}:
            commits.append(Commit(_message(_about(step, state, bodies), state, trailer), files))
    if rest := [path for path in changed if not any(path in paths for paths in touched)]:
        about = ["Bring tests and other files along", "These belong to the verified result."]
        commits.append(Commit(_message(about, state, trailer), {path: final.get(path) for path in rest}))
    return commits


def _commits_of_an_upgrade(
    state: RunState, held: ProjectFiles, final: ProjectFiles, folder: str, trailer: str
) -> list[Commit]:
    assert state.upgrade is not None and state.delivered is not None
    commits, releases = [], state.attempt(1).environment
    steps: list[tuple[ProjectFiles, Environment]] = [
        (WithLogins(held.of(stage.project), folder), stage.environment) for stage in state.upgrade.stages
    ]
    for files, environment in [*steps, (final, state.delivered.environment)]:
        changed = files.changed_from(held)
        is_a_migration = any(path.endswith(".py") and path != "setup.py" for path in changed)
        what = "The code is migrated for it." if is_a_migration else "No code was edited for it."
        requirements = files.project.requirements
        about = [title_of(releases, environment, requirements), *moves_of(releases, environment, requirements)]
        about.append(f"{what} By itself, this commit fails nothing that passed before.")
        if changed:
            commits.append(Commit(_message(about, state, trailer), {path: files.get(path) for path in changed}))
        held, releases = files, environment
    return commits


def _paths_of(step: Attempt, state: RunState, bodies: Bodies) -> list[str]:
    assert step.repair is not None
    base = state.attempt(step.repair.base)
    return ProjectFiles(step.project, bodies).changed_from(ProjectFiles(base.project, bodies))


def _about(step: Attempt, state: RunState, bodies: Bodies) -> list[str]:
    """A subject, and paragraphs."""
    assert step.repair is not None
    base, repair = state.attempt(step.repair.base), step.repair
    paths, own = _paths_of(step, state, bodies), bodies.tree(step.project.base)
    names = [PurePosixPath(path).name for path in paths if path in own]
    can_be_named = len(names) == len(paths) <= 2 and all(map(_PLAIN_NAME.fullmatch, names))
    subject = f"{state.job.verb} {' and '.join(names) if can_be_named else counted(len(paths), 'file')}"
    authors = {"rule": f"the rule '{repair.author}'", "lesson": "a lesson", "model": "a model", "user": "hand"}
    no_tests = {check.name for check in step.checks if check.criterion.kind != "test" or check.strength == "empty"}
    mended = len(step.passing - base.passing - no_tests)
    effect = f" With it, {counted(mended, 'more test')} passed." if mended and base.execution else ""
    return [subject, f"Made by {authors[repair.origin]}.{effect} `sage show` gives the run's diagnosis."]


def _message(about: list[str], state: RunState, trailer: str) -> str:
    attempt = state.delivered
    assert attempt is not None
    met = counted(sum(check.met and check.strength != "empty" for check in attempt.checks), "check")
    tests = f", and passes {attempt.tests.tally}" if attempt.tests else ""
    confirmed = (
        f"Confirmed at the tip of this branch (assurance: {state.assurance}): in a clean run on "
        f"Python {attempt.environment.python}, it meets {met}{tests}."
    )
    if state.gaps:
        confirmed += f" {counted(len(state.gaps), 'thing')} could not be checked."
    subject, *paragraphs = (*about, confirmed)
    wrapped = [textwrap.fill(text, 72) for text in paragraphs]
    return "\n\n".join([textwrap.shorten(subject, 72, placeholder=" …"), *wrapped, trailer]) + "\n"
