"""Benchmark tasks and repair cases, read from their folders or a file. bench/tasks/README.md gives the format."""

import ast
import json
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, get_args

from pydantic import BaseModel, StringConstraints, ValidationError

from ..reading import read_file
from ..state.errors import InputError
from ..state.paths import RelativePath
from ..state.project import digest_of
from ..state.text import decode, visible
from ..workspace.folders import Selection
from .expectations import ApplicationKind, ApplicationTests, Checks, ExpectedFile, HiddenTests
from .humaneval import Problem, objects_in
from .records import Suite, TaskLabel
from .slips import SlipsFile

ENTRY_POINT = "main.py"
Tier = Literal["easy", "medium", "hard", "app-ordinary", "app-hard"]
TIERS: tuple[Tier, ...] = get_args(Tier)

_HIDDEN_TESTS = "hidden_tests.py"
_SLIPS = "slips.toml"
_MAIN_FILES = {"library": "pyproject.toml", "notebook": "main.ipynb"}

_BUNDLED: dict[Suite, str] = {"build": "tasks", "repair": "cases", "verdicts": "tasks"}
_DESCRIPTIONS: dict[Suite, str] = {"build": "task.toml", "repair": "case.json", "verdicts": "task.toml"}

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Task(BaseModel, frozen=True):
    """Complete in itself, since a worker may have no access to the task's folder."""

    name: str
    tier: str = ""
    kind: str = ""
    goal: str
    checks: Checks | HiddenTests | ApplicationTests
    reference: dict[str, bytes] = {}
    project: dict[str, bytes] = {}
    """The broken project of a repair case."""
    told_output: list[str] = []
    told_files: list[str] = []
    """What `sage fix` may be told: nothing, unless it is the only sign that anything is wrong."""
    slips: dict[str, dict[str, bytes]] = {}
    interface: str = ""
    """Only the verdicts suite loads these: each wrong version's files, and what tests may use besides the goal."""

    @property
    def label(self) -> TaskLabel:
        project = {name: digest_of(body) for name, body in self.project.items()}
        content: list[object] = [self.goal, self.checks.model_dump(exclude_defaults=True), project]
        if self.slips:
            versions = [{name: digest_of(body) for name, body in files.items()} for files in self.versions]
            content += [self.interface, versions]
        digest = digest_of(json.dumps(content, sort_keys=True).encode())[:16]
        return TaskLabel(name=self.name, tier=self.tier, kind=self.kind, digest=digest, slips=list(self.slips))

    @property
    def versions(self) -> list[dict[str, bytes]]:
        return [self.reference, *self.slips.values()]

    @property
    def choices(self) -> set[str]:
        """What `--task` picks it by. `app` stands for both tiers of applications."""
        return {self.name, self.tier, self.tier.partition("-")[0]} - {""}


class _TaskFile(BaseModel, extra="forbid"):
    tier: Tier
    kind: Text
    goal: Text
    checks: Checks


class _ApplicationFile(BaseModel, extra="forbid"):
    tier: Tier
    kind: ApplicationKind
    goal: Text


class _CaseFile(BaseModel, extra="forbid"):
    kind: Text
    goal: Text
    source: str = ""
    symptom: str = ""
    stdout: list[Text] = []
    artifacts: list[RelativePath] = []


def main_file(kind: ApplicationKind) -> str:
    """Of a project that does not record its entry point, such as a reference."""
    return _MAIN_FILES.get(kind, ENTRY_POINT)


def load_tasks(suite: Suite, source: Path | None = None, only: Sequence[str] = ()) -> list[Task]:
    """The bundled tasks, or those in a folder or a file. `only` holds names of tasks or tiers."""
    source = source or Path(__file__).with_name(_BUNDLED[suite])
    if not source.exists():
        raise InputError(f"{source} is not a folder or a file.")
    try:
        tasks = _from_folder(suite, source) if source.is_dir() else _from_file(suite, source)
    except OSError as error:
        raise InputError(f"{error.filename} cannot be read: {error.strerror}.") from error
    for wanted in only:
        if not any(wanted in task.choices for task in tasks):
            names = ", ".join(task.name for task in tasks)
            raise InputError(f"No task or tier of this suite is named {wanted!r}. The tasks are: {names}.")
    return [task for task in tasks if not only or not task.choices.isdisjoint(only)]


def _from_file(suite: Suite, path: Path) -> list[Task]:
    """In the file's order."""
    if suite != "build":
        raise InputError(f"{path} is not a folder, and only the build suite reads its tasks from a file.")
    tasks: list[Task] = []
    lines: dict[str, int] = {}
    for number, found in objects_in(path).items():
        try:
            problem = Problem.model_validate(found)
            name, reference = problem.task_id, {ENTRY_POINT: problem.solution.encode()}
            tasks.append(Task(name=name, goal=problem.goal, checks=problem.hidden_tests, reference=reference))
        except ValueError as error:
            cause = cause_of(error) if isinstance(error, ValidationError) else error
            raise InputError(visible(f"{path}, line {number}: {cause}.")) from error
        if lines.setdefault(name, number) != number:
            raise InputError(f"{path}: lines {lines[name]} and {number} are both the task {name!r}.")
    return tasks


def _from_folder(suite: Suite, folder: Path) -> list[Task]:
    """By tier, and then by name."""
    places = _task_folders(folder, _DESCRIPTIONS[suite])
    if suite == "verdicts":
        tasks = [_with_slips(_load(suite, place), place / _SLIPS) for place in places if (place / _SLIPS).exists()]
    else:
        tasks = [_load(suite, place) for place in places]
    if not tasks:
        raise InputError(f"No task in {folder} has a {_SLIPS}.")
    return sorted(tasks, key=lambda task: ((*TIERS, "").index(task.tier), task.name))


def _task_folders(folder: Path, description: str) -> list[Path]:
    if (folder / description).exists():
        return [folder.resolve()]
    places = sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith((".", "__")))
    if not any((place / description).exists() for place in places):
        raise InputError(f"{folder} holds no tasks: each is a folder with a {description}.")
    return places


def _load(suite: Suite, folder: Path) -> Task:
    path = folder / _DESCRIPTIONS[suite]
    text = decode(read_file(path))
    try:
        if suite == "repair":
            return _repair_case(folder, text)
        table = tomllib.loads(text)
        if (folder / _HIDDEN_TESTS).exists():
            return _application(folder, table)
        described = _TaskFile.model_validate(table)
        return Task(name=folder.name, reference=_files_in(folder / "reference"), **dict(described))
    except ValidationError as error:
        cause = cause_of(error)
        if cause == "checks is missing":
            cause += f", and there is no {_HIDDEN_TESTS} beside it"
        raise InputError(visible(f"{path}: {cause}.")) from error
    except ValueError as error:
        raise InputError(f"{path} is not valid {path.suffix[1:].upper()}: {error}.") from error


def cause_of(error: ValidationError) -> str:
    """A misspelt key also leaves one missing, and is the better thing to name."""
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in first["loc"] if part != "[key]")
    if first["type"] == "extra_forbidden":
        return f"the key {key} is unknown"
    if first["type"] == "missing":
        return f"{key} is missing"
    message = first["msg"].removeprefix("Value error, ")
    return f"{key}: {message}" if key else message


def _application(folder: Path, table: dict[str, object]) -> Task:
    path = folder / _HIDDEN_TESTS
    if "checks" in table:
        raise InputError(f"{folder} has both [checks] and {_HIDDEN_TESTS}; a task takes one or the other.")
    described, source = _ApplicationFile.model_validate(table), decode(read_file(path), path.name)
    try:
        functions = [node.name for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef)]
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(visible(f"{path} is not valid Python: {error}.")) from error
    if not any(name.startswith("test") for name in functions):
        raise InputError(f"{path} has no function whose name starts with test.")
    checks = ApplicationTests(kind=described.kind, source=source)
    reference = _files_in(folder / "reference", main_file(described.kind))
    return Task(name=folder.name, checks=checks, reference=reference, **dict(described))


def _with_slips(task: Task, path: Path) -> Task:
    if not isinstance(task.checks, ApplicationTests):
        raise InputError(f"{path} needs a {_HIDDEN_TESTS} beside it: only an application has slips.")
    try:
        described = SlipsFile.model_validate(tomllib.loads(decode(read_file(path))))
        slips = described.versions(task.goal, task.reference)
    except ValueError as error:
        cause = cause_of(error) if isinstance(error, ValidationError) else error
        raise InputError(visible(f"{path}: {cause}.")) from error
    return task.model_copy(update={"slips": slips, "interface": described.interface.strip()})


def _repair_case(folder: Path, text: str) -> Task:
    case = _CaseFile.model_validate(json.loads(text))
    if not (case.stdout or case.artifacts):
        raise InputError(f"{folder / 'case.json'}: nothing is checked: give stdout or artifacts.")
    project = _files_in(folder / "project")
    if not project:
        raise InputError(f"{folder / 'project'} must hold the broken project.")
    silent = case.kind == "silent"
    return Task(
        name=folder.name,
        kind=case.kind,
        goal=case.goal,
        checks=Checks(prints_exactly=case.stdout, writes=dict.fromkeys(case.artifacts, ExpectedFile())),
        reference=_files_in(folder / "reference"),
        project=project,
        told_output=case.stdout if silent else [],
        told_files=case.artifacts if silent else [],
    )


def _files_in(folder: Path, required: str = ENTRY_POINT) -> dict[str, bytes]:
    if not folder.is_dir():
        return {}
    selection = Selection()
    selection.add_folder(folder, honour_ignores=False)
    if required not in selection.files:
        raise InputError(f"{folder} has no {required}.")
    return {name: path.read_bytes() for name, path in selection.files.items()}
