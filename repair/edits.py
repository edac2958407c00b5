"""Applying a `FeedbackResult` to a project: all of it, or none."""

import dataclasses
from collections.abc import Callable
from pathlib import PurePosixPath

from ..dependencies.needs import dependencies_of
from ..judging.layout import generated_tests
from ..state.attempt import Repair
from ..state.diagnosis import Failure
from ..state.errors import InputError
from ..state.paths import clashes, is_test_file, is_test_module, plain_path
from ..state.project import Project
from ..state.replies import Edit, FeedbackResult
from ..state.requirements import parse_requirement, suggested_requirement
from ..state.spec import Spec
from ..state.text import is_binary, with_lf
from ..state.trust import check_sage_table_kept, is_read_by_sage
from ..workspace.files import ProjectFiles, check_encodable
from ..workspace.suites import decides_the_tests, migratable_tests
from .matching import NoSinglePlace, occurrences, replaced
from .users_data import check_data_kept

MAX_REWRITTEN_CHARACTERS = 48_000


WriteFile = Callable[[Edit, ProjectFiles], str]
"""Has the coder write one file from the edit's instruction."""


class Refused(Exception):
    """The message tells the model why."""


def apply_repair(repair: Repair, base: ProjectFiles, spec: Spec, rewrite: WriteFile) -> Project:
    result, files = repair.result, base
    if repair.origin == "rule":
        spec = dataclasses.replace(spec, open_files=[*spec.open_files, *migratable_tests(base, spec.options)])
    add, remove = list(result.add_requirements), result.remove_requirements
    check_addition = suggested_requirement if repair.origin == "model" else parse_requirement
    is_a_models = repair.origin in ("model", "lesson")
    try:
        edits = [edit.model_copy(update={"path": writable_path(edit.path, base, spec)}) for edit in result.edits]
        check_data_kept([edit.path for edit in edits] if is_a_models else [], base, spec)
        for text in remove:
            parse_requirement(text)
        for text in add:
            check_addition(text)
        for edit in edits:
            if spec.job.from_scratch and edit.path == "requirements.txt":
                add += _requirements_in(edit)
            else:
                files = _apply_edit(edit, files, rewrite, spec.policy.corrects_replies)
        _check_options_kept([edit.path for edit in edits], base, files)
        if repair.origin == "model" and spec.policy.corrects_replies:
            _check_still_readable(base, files, spec)
            add = dependencies_of(files, spec).corrected(add)
        if add or remove:
            files = dependencies_of(files, spec).changed(add, remove, repair.for_tests)
        changed = files.changed_from(base) if is_a_models else []  # a new requirement edits files too
        check_data_kept(changed, base, spec, deleted=files.project.deleted)
    except (ValueError, InputError) as error:
        raise Refused(str(error).rstrip(".")) from error
    files = files.updated(unlocked=sorted({*files.project.unlocked, *repair.unlocks}))
    entry_point = files.project.entry_point
    if entry_point and entry_point not in files:
        raise Refused(f"it deletes the entry point {entry_point}")
    return dependencies_of(files, spec).settled()


def _check_options_kept(paths: list[str], before: ProjectFiles, after: ProjectFiles) -> None:
    for path in paths:
        check_sage_table_kept(path, *(files.text(path) if path in files else "" for files in (before, after)))


def _check_still_readable(before: ProjectFiles, after: ProjectFiles, spec: Spec) -> None:
    """Asked to mend a dependency file, a model may write its explanation there."""
    faults = dependencies_of(after, spec).declared.unreadable
    if len(faults) > len(dependencies_of(before, spec).declared.unreadable):
        raise ValueError(faults[0])


def writable_path(path: str, files: ProjectFiles, spec: Spec) -> str:
    """Raises ValueError for a path that leads out of the project, or that no repair may touch."""
    path = path if path in files else plain_path(path)
    for name in files.names_of(path):
        if is_read_by_sage(name):
            raise ValueError(f"{name} would steer SAGE, and is the user's own to write")
        if name not in spec.open_files:
            _check_unprotected(name, files, spec)
    if path not in files and (left := spec.left_out_as(path)):
        raise ValueError(f"the user already has {left}, which SAGE left out and may not replace")
    if path not in files and (other := next((other for other in files if clashes(path, other)), None)):
        raise ValueError(f"{path} clashes with {other}")
    return path


def _check_unprotected(path: str, files: ProjectFiles, spec: Spec) -> None:
    """A new test may be added. No test may be edited, nor what decides how the tests run."""
    if path in spec.protected:
        raise ValueError(f"{path} is the user's own and may not be changed")
    generated = generated_tests(files, spec)
    if path in generated:
        raise ValueError(f"{path} is a test, which no repair may change")
    if spec.policy.finds_tests and is_test_module(path) and path not in files:
        return
    has_users_tests = spec.judged_by_tests and (spec.job.only_repairs or any(map(is_test_file, spec.protected)))
    if has_users_tests and decides_the_tests(path, files):
        raise ValueError(f"{path} would change the user's tests, which judge the project")
    if generated and PurePosixPath(path).name == "conftest.py":
        raise ValueError(f"{path} would change how the tests run")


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


def _requirements_in(edit: Edit) -> list[str]:
    """Models edit requirements.txt out of habit. In a generated project, that means adding what it lists."""
    lines = (line.partition("#")[0].strip() for line in edit.replace.splitlines())
    return [str(suggested_requirement(line)) for line in lines if line]


def _apply_edit(edit: Edit, files: ProjectFiles, rewrite: WriteFile, is_lenient: bool) -> ProjectFiles:
    project, path = files.project, edit.path
    if edit.action == "delete":
        if path not in files:
            raise Refused(f"it deletes {path}, which does not exist")
        if others := [name for name in files.names_of(path) if name != path]:
            raise Refused(f"it deletes {path}, but a link makes that one file with {others[0]}")
        kept = {name: text for name, text in project.files.items() if name != path}
        deleted = [*project.deleted, path] if path in files.stored else project.deleted
        return files.updated(files=kept, deleted=deleted)
    if path in files.stored and is_binary(files[path]):
        raise Refused(f"{path} is not a text file")
    text = _new_text(edit, files, rewrite, is_lenient)
    check_encodable(path, text, files)
    return files.with_text({path: text})


def _new_text(edit: Edit, files: ProjectFiles, rewrite: WriteFile, is_lenient: bool) -> str:
    find, replace = with_lf(edit.find), with_lf(edit.replace)
    if edit.action == "create" and edit.path in files.project.deleted:
        return edit.replace
    if edit.action == "create" and (replace or edit.path.endswith("__init__.py") or not edit.instruction):
        return replace
    text = files.text(edit.path) if edit.path in files else ""
    is_long = len(text) > MAX_REWRITTEN_CHARACTERS
    if edit.action == "modify" and find:
        if is_lenient:
            try:
                return replaced(edit.path, text, find, replace)
            except NoSinglePlace:
                if is_long:
                    raise
        elif len(starts := occurrences(edit.path, text, find)) == 1:
            return text[: starts[0]] + replace + text[starts[0] + len(find) :]
    if is_long and not is_lenient:
        raise Refused(f"{edit.path} is too long to rewrite, so `find` must match exactly once")
    return rewrite(edit, files)
