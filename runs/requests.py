"""Checking a request and taking in its files, before anything is paid for."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..authoring.briefs import PREVIEWED_INPUTS
from ..config import Config, key_for
from ..dependencies.locks.installing import check_sources
from ..dependencies.manifests import read_declared
from ..dependencies.needs import dependencies_of
from ..jobs.job import Job
from ..kinds.catalogue import KINDS
from ..kinds.entry import how_to_run, with_command
from ..llm.models import check_endpoint
from ..reading import NOTEBOOK_MB, read_file
from ..sandbox.environments import Environments
from ..sandbox.isolation import choose_isolation
from ..sandbox.uv import Uv
from ..source.syntax import is_too_deep
from ..state.check import Criterion
from ..state.errors import InputError, UnavailableError
from ..state.jobs import job_named
from ..state.options import Options, Settings
from ..state.paths import PYTHON_SUFFIXES
from ..state.project import InputFile, Project, Tree, digest_of
from ..state.providers import PROVIDERS
from ..state.run import MAX_GOAL_BYTES, RunState, clean_goal
from ..state.stand_ins import MAIN_DOTENV
from ..state.text import shorten, storable, without_secrets
from ..state.trust import RECORD_NAME
from ..store.blobs import Blobs
from ..workspace.commits import Difference
from ..workspace.delivery import check_output_folder, folder_for
from ..workspace.dotenvs import stand_ins_in
from ..workspace.files import ProjectFiles
from ..workspace.folders import Selection, select_inputs
from ..workspace.handover import read_record
from ..workspace.modes import strictest
from ..workspace.notebooks import notebook_view
from ..workspace.preview import preview
from ..workspace.scripts import select_script
from ..workspace.snapshots import snapshot
from .choosing_python import check_pinned_python, python_for
from .git_branch import keep_committed
from .given_change import how_it_is_run, with_given_change
from .package_sources import permitted
from .project_options import with_project_options


@dataclass(frozen=True)
class RunRequest:
    task: str
    goal: str
    options: Options
    settings: Settings
    source: Path | None = None
    """The folder or script to fix, change or check."""
    inputs: Sequence[Path] = ()
    hints: Sequence[str] = ()
    warnings: Sequence[str] = ()
    delivers: bool = True
    """Whether the run writes its project to a folder. A worker's stays in the store."""
    packages: Sequence[str] = ()
    """Those to upgrade."""
    earlier: Sequence[Criterion] = ()
    """For a change, what earlier runs expected. One that does not bind will, if the project still meets it."""
    may_ask: bool = False
    """Whether someone is there to answer the planner's questions."""
    since: str | None = None
    """The commit that a given change is compared with."""

    @property
    def job(self) -> Job:
        return job_named(self.task)


def check_request(request: RunRequest) -> Tree:
    """Finds the faults of a goal's own that `take_in` would, and gives its inputs' digests. Nothing is stored."""
    checked_command(request.options)
    given = select_inputs(request.inputs)
    inputs = given.store(lambda bodies: list(map(digest_of, bodies)), keys_in_use(request.settings))
    _check_inputs(given, inputs, request.options)
    return inputs


def take_in(request: RunRequest, blobs: Blobs) -> tuple[RunState, Settings]:
    """The state that the graph starts from, and the settings with every path made absolute."""
    difference = _difference(request)
    request = _with_the_claim(request, difference) if difference else request
    options, settings, ignored = with_project_options(
        request.source, request.goal, request.options, request.settings, difference
    )
    options = request.job.options(options)
    request = replace(request, options=options, settings=settings, warnings=[*request.warnings, *ignored])
    keys = keys_in_use(request.settings)
    state = RunState(
        task=request.task,
        goal=without_secrets(_goal(request), keys),
        options=request.options,
        command=checked_command(request.options),
        criteria=list(request.earlier),
        may_ask=request.may_ask,
        hints=[without_secrets(hint, keys) for hint in request.hints],
        warnings=[*Config.load().warnings, *request.warnings],
    )
    _check_bug(state)
    if state.options.candidates > 1 and not state.spec.may_compare_drafts:
        state.warnings.append("--candidates applies only to a new project under the adaptive strategy, and is ignored.")
    settings = checked_settings(request.settings, state)
    settings = with_output_folder(settings, state) if request.delivers else settings
    try:
        own = difference.selection if difference else _select_source(request.source)
        if request.source and state.job.delivers:
            state.script = request.source.name if request.source.is_file() else ""
            root = request.source.parent if state.script else request.source
            state.snapshot = blobs.put_tree(snapshot(own, root.resolve()))
        if request.source and settings.branch is not None:
            base, warnings = keep_committed(own, request.source, settings.branch)
            settings, state.warnings = settings.model_copy(update={"branch_base": base}), state.warned(*warnings)
        state = _with_files(state, request, own, blobs, keys)
        state = with_given_change(state, difference, blobs, keys) if difference else state
        if request.source and options.policy.tells_causes_apart:
            root = request.source if request.source.is_dir() else request.source.parent
            state.stand_ins = stand_ins_in(root.resolve(), [MAIN_DOTENV, *own.left_out], keys)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from error
    if request.source is None:
        return state, settings
    folder = request.source if request.source.is_dir() else request.source.parent
    state = _with_entry(state, how_it_is_run(state, blobs))
    if obstacle := KINDS[state.kind].obstacle(settings, choose_isolation(settings.isolation)):
        raise UnavailableError(obstacle)
    files, folder = ProjectFiles(state.project, blobs), folder.resolve()
    state = state.job.opened(state, request.packages, files)
    if settings.python is not None:
        state = state.job.with_another_python(state, partial(_own_python, files, state, folder))
    return _with_declarations(state, settings, files, folder)


def _difference(request: RunRequest) -> Difference | None:
    if not (request.job.change_is_given and request.source):
        return None
    difference = Difference.since(request.source, request.since or "HEAD")
    if request.goal and not difference.digest:
        raise InputError(
            f"Nothing differs from {request.since or 'HEAD'}. If it is committed, --since names its start."
        )
    return difference


def _with_the_claim(request: RunRequest, difference: Difference) -> RunRequest:
    """The built-in model is too small to judge, so it is used only by name."""
    endpoint = request.settings.endpoint
    options = (
        request.options
        if endpoint.base_url or endpoint.model
        else request.options.model_copy(update={"use_model": False})
    )
    messages = shorten(difference.messages, MAX_GOAL_BYTES // 5) if options.use_model else ""
    return replace(request, goal=request.goal or messages, options=options)


def take_in_again(state: RunState, settings: Settings, blobs: Blobs, names_a_python: bool) -> tuple[RunState, Settings]:
    """Like `take_in`, for a project of the user's whose files are stored already."""
    goal = without_secrets(storable(state.goal), keys_in_use(settings))
    state = state.model_copy(update={"goal": goal, "command": checked_command(state.options)})
    _check_bug(state)
    state, folder = _with_entry(state, how_it_is_run(state, blobs)), Path(str(settings.source_dir))
    files = ProjectFiles(state.project, blobs)
    if names_a_python:
        state = state.job.with_another_python(state, partial(_own_python, files, state, folder))
    return _with_declarations(state, settings, files, folder)


def with_more_inputs(state: RunState, paths: Sequence[Path], blobs: Blobs, settings: Settings) -> RunState:
    if not paths:
        return state
    try:
        given = select_inputs(paths)
        inputs = given.store(blobs.put_all, keys_in_use(settings))
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from error
    _check_inputs(given, inputs, state.options)
    update = {
        "project": state.project.model_copy(update={"base": blobs.put_tree(blobs.tree(state.project.base) | inputs)}),
        "inputs": [*_previewed(inputs, blobs), *(file for file in state.inputs if file.path not in inputs)],
        "protected": list(dict.fromkeys([*state.protected, *inputs])),
        "folder_modes": strictest(state.folder_modes, given.folder_modes),
        "warnings": state.warned(*_about_skipped_inputs(given)),
    }
    return state.model_copy(update=update)


def _check_bug(state: RunState) -> None:
    if state.job.takes_a_bug and state.goal and not state.options.use_model:
        raise InputError(
            "--bug needs a model, to read the description; leave out --no-model, or name one with --model."
        )


def check_lock(state: RunState, blobs: Blobs, environments: Environments) -> None:
    """Apart from `take_in`, because it takes uv to say which indexes the user's settings name."""
    dependencies = dependencies_of(ProjectFiles(state.project, blobs), state.spec)
    if dependencies.lock:
        check_sources(dependencies_of(dependencies.files.of(dependencies.settled()), state.spec), environments)


def checked_settings(settings: Settings, state: RunState) -> Settings:
    if state.options.use_model:
        check_endpoint(settings.endpoint)
    if unset := [name for name in settings.pass_env if name not in os.environ]:
        raise InputError(
            f"--env {unset[0].partition('=')[0]}: give just the name of a variable that is set in your shell."
        )
    if settings.apply and settings.output_dir:
        raise InputError("Give either --apply or --output, not both.")
    if settings.apply and settings.branch:
        raise InputError("Give either --apply or --branch, not both: a branch leaves your files as they are.")
    return settings


def with_output_folder(settings: Settings, state: RunState) -> Settings:
    if settings.output_dir is None and not state.job.from_scratch:
        return settings
    folder = Path(settings.output_dir).expanduser() if settings.output_dir else folder_for(state.goal, Path())
    check_output_folder(folder)
    return settings.model_copy(update={"output_dir": str(folder.resolve())})


def keys_in_use(settings: Settings) -> list[str]:
    endpoints = [settings.endpoint, *filter(None, [settings.strong_endpoint])]
    in_the_shell = [os.environ.get(provider.key_variable) for provider in PROVIDERS.values()]
    return [key for key in (*map(key_for, endpoints), *in_the_shell) if key]


def _goal(request: RunRequest) -> str:
    try:
        return clean_goal(request.goal) if request.goal or request.job.needs_words else ""
    except ValueError as error:
        raise InputError(f"{str(error)[0].upper()}{str(error)[1:]}.") from error


def checked_command(options: Options) -> str:
    try:
        if options.command is not None and not shlex.split(options.command):
            raise ValueError("it is empty")
    except ValueError as error:
        raise InputError(f"--command cannot be run: {str(error).lower()}.") from error
    return (options.command or "").strip()


def _with_files(state: RunState, request: RunRequest, own: Selection, blobs: Blobs, keys: list[str]) -> RunState:
    given = select_inputs(request.inputs)
    inputs = given.store(blobs.put_all, keys)
    _check_inputs(given, inputs, state.options)
    tree = own.store(blobs.put_all, keys) | inputs
    if request.source and not any(path.endswith(PYTHON_SUFFIXES) for path in tree) and request.source.is_dir():
        raise InputError(f"{request.source} holds no Python files.")
    script = request.source.name if request.source and request.source.is_file() else ""
    if script and script not in tree:
        raise InputError(f"{request.source} holds a key, which SAGE would store; read it from a variable, with --env.")
    record = read_record(blobs.get(tree[RECORD_NAME].digest) if RECORD_NAME in tree else None)
    recorded = {path: tree[path] for path in record.inputs if path in tree and state.job.delivers}
    update = {
        "project": Project(base=blobs.put_tree(tree) if tree else None, entry_point=script),
        "inputs": _previewed(recorded | inputs, blobs),
        "protected": list(inputs),
        "folder_modes": strictest(own.folder_modes, given.folder_modes),
        "left_out": [name for place, name in enumerate(own.left_out) if place < 200 or name.endswith("/")],
        "warnings": state.warned(*_about_skipped_inputs(given)),
    }
    return state.model_copy(update=update)


def _previewed(inputs: Tree, blobs: Blobs) -> list[InputFile]:
    shown = sorted(inputs, key=lambda path: (not path.endswith(".py"), path.count("/"), path))
    previews = {path: preview(path, blobs.get(inputs[path].digest)) for path in shown[:PREVIEWED_INPUTS]}
    return [InputFile(path=path, preview=previews.get(path, "")) for path in shown]


def _about_skipped_inputs(given: Selection) -> list[str]:
    return [f"These were left out of the inputs: {', '.join(given.left_out[:5])}."] if given.left_out else []


def _check_inputs(given: Selection, inputs: Tree, options: Options) -> None:
    if withheld := [name for name in given.files if name not in inputs]:
        raise InputError(f"The input {withheld[0]} holds a key, and SAGE stores inputs and shows them to the model.")
    if both := [path for path in options.expect_files if path in inputs]:
        raise InputError(f"{both[0]} is an input, which is read-only, so it cannot also be an expected file.")


def _select_source(source: Path | None) -> Selection:
    selection = Selection()
    if source is None:
        return selection
    if source.is_dir():
        selection.add_folder(source)
        return selection
    if not source.is_file():
        raise InputError(f"{source} does not exist.")
    if source.suffix == ".ipynb" and notebook_view(read_file(source, NOTEBOOK_MB)) is None:
        raise InputError(f"{source} is not a Python notebook of format 4; open and save it in Jupyter.")
    if source.suffix not in (".py", ".pyw", ".ipynb", ""):
        raise InputError(f"{source} is neither a folder nor a Python script.")
    return select_script(source)


def _with_entry(state: RunState, files: ProjectFiles) -> RunState:
    if state.command:
        opening = with_command(files, state.options)
    else:
        with_tests = state.options.policy.finds_tests or state.job.plans_first_try
        expects = bool(state.options.expect_output or state.options.expect_files or state.criteria)
        opening = how_to_run(files, state.options, with_tests, expects)
    project = state.project.model_copy(update={"entry_point": opening.entry_point})
    state = state.model_copy(update={"project": project, "command": opening.command, "kind": opening.kind})
    # Skipping it would let a repair install a stranger's package of the same name from the index.
    dependencies = dependencies_of(files.of(state.project), state.spec)
    if unsupported := dependencies.declared.unsupported:
        raise InputError(unsupported[0])
    for path in ("setup.py", *dependencies.files_in_use()):
        if path in files and is_too_deep(dependencies.files.text(path)):
            raise InputError(f"{path} is nested more deeply than Python itself can read.")
    return state


def _with_declarations(
    state: RunState, settings: Settings, files: ProjectFiles, folder: Path
) -> tuple[RunState, Settings]:
    """With the project's own Python and package sources, which then hold for the whole run."""
    dependencies = dependencies_of(files, state.spec)
    python = settings.python
    if python is None:
        check_pinned_python(folder)
        python, unmet = python_for(folder, dependencies.declared.python, Uv(Config.load().cache / "uv"))
        state = state.model_copy(update={"unchecked": [*state.unchecked, *unmet]})
    # Tests may join the run later, and their packages must not come from the wrong place either.
    sourcing = read_declared(files, state.project.entry_point or None, with_tests=True).sourcing
    if lock := dependencies.lock:
        sourcing = sourcing.model_copy(update={"sources": list(map(lock.with_commit, sourcing.sources))})
    sourcing = permitted(sourcing, dependencies.to_run(), folder, settings.allow_sources, python or "")
    return state, settings.model_copy(update={"source_dir": str(folder), "python": python, "sourcing": sourcing})


def _own_python(files: ProjectFiles, state: RunState, folder: Path) -> str | None:
    declared = dependencies_of(files, state.spec).declared
    return python_for(folder, declared.python, Uv(Config.load().cache / "uv"))[0]
