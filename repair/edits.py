"""Applying a `FeedbackResult` to a project: all of it, or none."""

from collections.abc import Callable
from pathlib import PurePosixPath

from ..dependencies.manifests import Declared, add_for_tests, edit_declared
from ..dependencies.programs import (
    as_a_model_may_add,
    declared_by,
    declares_its_own,
    tools_of_the_tests,
    with_requirements,
)
from ..diagnosis.remedies import left_out_as
from ..judging.oracle import belongs_to_the_tests, judged_by_tests
from ..state.attempt import Repair
from ..state.diagnosis import Failure
from ..state.errors import InputError
from ..state.paths import clashes, is_test_file, plain_path
from ..state.project import Project
from ..state.replies import Edit, FeedbackResult
from ..state.requirements import merged, name_of, parse_requirement, suggested_requirement
from ..state.run import RunState
from ..state.text import is_binary, with_lf
from ..workspace.files import Bodies, ProjectFiles, check_encodable
from ..workspace.handover import RECORD_NAME

MAX_REWRITTEN_CHARACTERS = 48_000

Rewrite = Callable[[Edit, ProjectFiles], str]
"""Has the coder write one file from the edit's instruction."""


class Refused(Exception):
    """The message tells the model why."""


def apply_repair(repair: Repair, project: Project, state: RunState, bodies: Bodies, rewrite: Rewrite) -> Project:
    result = repair.result
    original = ProjectFiles(project, bodies)
    try:
        edits = [edit.model_copy(update={"path": writable_path(edit.path, original, state)}) for edit in result.edits]
        for text in result.remove_requirements:
            parse_requirement(text)
        for text in result.add_requirements:
            (suggested_requirement if repair.origin == "model" else parse_requirement)(text)
        add = result.add_requirements
        for edit in edits:
            if state.generated and edit.path == "requirements.txt":
                add = add + _requirements_in(edit)
            else:
                project = _apply_edit(edit, ProjectFiles(project, bodies), rewrite)
        if repair.origin == "model" and state.options.adaptive:
            add = as_a_model_may_add(add, ProjectFiles(project, bodies), state)
        project = _change_requirements(ProjectFiles(project, bodies), state, add, result.remove_requirements)
    except (ValueError, InputError) as error:
        raise Refused(str(error).rstrip(".")) from error
    if project.entry_point and project.entry_point not in ProjectFiles(project, bodies):
        raise Refused(f"it deletes the entry point {project.entry_point}")
    return with_requirements(project, state, bodies)


def writable_path(path: str, files: ProjectFiles, state: RunState) -> str:
    """Raises ValueError for a path that leads out of the project, or that no repair may touch."""
    path = path if path in files else plain_path(path)
    if path in state.protected or path == RECORD_NAME:
        raise ValueError(f"{path} is the user's own and may not be changed")
    are_fixed = state.task == "fix" or any(map(is_test_file, state.protected))
    if _decides_the_tests(path, files) and judged_by_tests(state) and are_fixed:
        raise ValueError(f"{path} would change the user's tests, which judge the project")
    if path not in files and (left := left_out_as(path, state)):
        raise ValueError(f"the user already has {left}, which SAGE left out and may not replace")
    if path not in files and (other := next((other for other in files if clashes(path, other)), None)):
        raise ValueError(f"{path} clashes with {other}")
    return path


def with_real_paths(result: FeedbackResult, files: ProjectFiles, failure: Failure) -> FeedbackResult:
    """A model may `modify` a file by its bare name, or by no file's name at all, such as "line 7"."""

    def meant(edit: Edit) -> str:
        name = PurePosixPath(edit.path)
        if edit.action != "modify" or edit.path in files or name.is_absolute() or ".." in name.parts:
            return edit.path
        same_name = [path for path in files if path.endswith(f"/{name}")]
        if len(same_name) == 1:
            return same_name[0]
        failing = failure.frames[-1].path if failure.frames else files.project.entry_point
        return edit.path if name.suffix[1:].isalpha() or not failing else failing

    return result.model_copy(update={"edits": [edit.model_copy(update={"path": meant(edit)}) for edit in result.edits]})


def _decides_the_tests(path: str, files: ProjectFiles) -> bool:
    is_settings = PurePosixPath(path).name.lstrip(".") in ("pytest.ini", "pytest.toml", "tox.ini")
    return is_settings or belongs_to_the_tests(path, files)


def _requirements_in(edit: Edit) -> list[str]:
    """Models edit requirements.txt out of habit. In a generated project, that means adding what it lists."""
    lines = (line.partition("#")[0].strip() for line in edit.replace.splitlines())
    return [str(suggested_requirement(line)) for line in lines if line]


def _apply_edit(edit: Edit, files: ProjectFiles, rewrite: Rewrite) -> Project:
    project, path = files.project, edit.path
    if edit.action == "delete":
        if path not in files:
            raise Refused(f"it deletes {path}, which does not exist")
        kept = {name: text for name, text in project.files.items() if name != path}
        return project.model_copy(update={"files": kept, "deleted": project.deleted + [path] * (path in files.stored)})
    if path in files.stored and is_binary(files[path]):
        raise Refused(f"{path} is not a text file")
    text = _new_text(edit, files, rewrite)
    check_encodable(path, text, files)
    return with_text(files, {path: text})


def _new_text(edit: Edit, files: ProjectFiles, rewrite: Rewrite) -> str:
    find, replace = with_lf(edit.find), with_lf(edit.replace)
    if edit.action == "create" and edit.path in files.project.deleted:
        return edit.replace
    if edit.action == "create" and (replace or edit.path.endswith("__init__.py") or not edit.instruction):
        return replace
    text = files.text(edit.path) if edit.path in files else ""
    if edit.action == "modify" and find and text.count(find) == 1:
        return text.replace(find, replace)
    if len(text) > MAX_REWRITTEN_CHARACTERS:
        raise Refused(f"{edit.path} is too long to rewrite, so `find` must match exactly once")
    return rewrite(edit, files)


def with_text(files: ProjectFiles, texts: dict[str, str]) -> Project:
    """A user's file that is back to its original text leaves the overlay, so that the project counts as unchanged."""
    original = files.without_edits()
    overlay = files.project.files | texts
    same = {path for path, text in texts.items() if path in original and original.text(path) == text}
    return files.project.model_copy(update={"files": {path: overlay[path] for path in overlay if path not in same}})


def _change_requirements(files: ProjectFiles, state: RunState, add: list[str], remove: list[str]) -> Project:
    project = files.project
    if not add and not remove:
        return project
    if state.generated:
        dropped = {*project.dropped, *map(name_of, remove)} - set(map(name_of, add))
        return project.model_copy(update={"added": merged(project.added, add, remove), "dropped": sorted(dropped)})
    declared = declared_by(files, state)
    listed = set(map(name_of, declared.requirements))
    tools = set(map(name_of, tools_of_the_tests(files, state))) - listed
    for_tests = [text for text in add if name_of(text) in tools]
    add = [text for text in add if text not in for_tests]
    texts = {}
    if not declares_its_own(files, state):  # a new file, which must also list what was installed from the imports
        new = [text for text in merged(project.requirements, add, remove) if name_of(text) not in listed | tools]
        if remove or any(name_of(text) not in listed for text in add):
            texts = edit_declared(files, Declared(), new, [])
        add = [text for text in add if name_of(text) in listed]
    files = ProjectFiles(with_text(files, texts | edit_declared(files, declared, add, remove)), files.bodies)
    return with_text(files, add_for_tests(files, for_tests))
