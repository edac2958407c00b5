"""A plan is a suggestion. This corrects what has one obvious correction, and raises ValueError for the rest."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel, create_model

from ..dependencies.packages import shadows_a_library
from ..kinds.catalogue import KINDS
from ..repair.kept_secrets import copies_a_secret
from ..source.quotes import clauses_of, has_words
from ..state.paths import clashes, plain_path
from ..state.replies import Plan, PlannedFile, SuccessCriteria
from ..state.requirements import suggested_requirement
from ..state.spec import Spec
from ..state.text import storable
from ..state.trust import is_read_by_sage
from ..workspace.files import ProjectFiles
from .parts import with_checked_parts

MAX_PLANNED_FILES = 200
_MOST_EXAMPLES = 12
_CODE_SUFFIXES = {".ipynb", ".html", ".css", ".js", ".sql", ".j2", ".jinja", ".jinja2"}
_DATA_SUFFIXES = {".txt", ".md", ".json", ".toml", ".yaml", ".yml", ".ini", ".cfg", ".csv", ".tsv", ".xml"}
_SUPPLIED_BY_SAGE = {"requirements.txt", "readme.md", "requirements-test.txt"}


def accepted_plan(plan: Plan, spec: Spec) -> Plan:
    kind = spec.options.kind or (plan.kind if spec.policy.knows_kinds else "script")
    quotes = [*(quote for part in plan.parts for quote in part.clauses), *plan.clauses]
    plan = plan.model_copy(update={"kind": kind, "functions": [], "clauses": quotes})
    if spec.policy.corrects_replies:
        plan = KINDS[plan.kind].planned(_without_shadowing(_corrected(plan, spec), spec))
    return with_checked_quotes(validated(plan, spec), spec)


def schema_for(spec: Spec, of_the_job: list[str]) -> type[BaseModel]:
    """The fields that the planner is asked for, each of which a slow model must write."""
    names = ["description", "files", "requirements", "entry_point", "success_criteria"]
    if spec.policy.tailors_prompts:
        names += [*of_the_job, "clauses", "assumptions", "questions", "settings", "examples"]
    fields: dict[str, Any] = {name: (Plan.model_fields[name].annotation, ...) for name in names}
    return create_model("Plan", **fields)


def with_checked_quotes(plan: Plan, spec: Spec) -> Plan:
    """The published method has neither quotes nor an interface."""
    quotes = ["needs_network", "edits_tests", "keeps_behaviour", "asks_for_speed"]
    if not spec.policy.corrects_replies:
        none: dict[str, object] = {name: [] for name in ("clauses", "parts", "settings", "examples")}
        return plan.model_copy(update=none | dict.fromkeys([*quotes, "interface"], ""))
    examples = [storable(line.strip().removeprefix("$ ")) for line in plan.examples if line.strip()]
    plan = plan.model_copy(update={"examples": examples[:_MOST_EXAMPLES]})
    false = {name: "" for name in quotes if not has_words(spec.goal, getattr(plan, name))}
    return with_checked_parts(plan.model_copy(update={"clauses": clauses_of(spec.words, plan.clauses), **false}), spec)


def check_publishable(plan: Plan, given: ProjectFiles, published: str) -> None:
    """Its manual goes into files that the owner will commit. Raises ValueError."""
    if copies_a_secret(plan.manual.model_dump_json(), given, published):
        raise ValueError("an example holds a <secret-N>; make up a value instead")


def validated(plan: Plan, spec: Spec) -> Plan:
    """The least that any plan must satisfy, under either strategy or after the user edited it."""
    inputs = set(spec.protected)
    files = {plain_path(file.path): file for file in plan.files}
    files = {path: file.model_copy(update={"path": path}) for path, file in files.items() if path not in inputs}
    files = {path: file for path, file in files.items() if not is_read_by_sage(path)}
    if not 0 < len(files) <= MAX_PLANNED_FILES:
        raise ValueError(f"files must list from 1 to {MAX_PLANNED_FILES} source files")
    for path in files:
        if other := next((other for other in (*files, *inputs) if clashes(path, other)), None):
            raise ValueError(f"{path} and {other} cannot both be files")
    entry_point = plain_path(plan.entry_point) if plan.entry_point else ""
    if entry_point not in files and not spec.options.command and KINDS[plan.kind].entry_suffix:
        raise ValueError(f"entry_point must be one of the files, such as main.py, not {plan.entry_point!r}")
    if not spec.policy.corrects_replies:
        for requirement in plan.requirements:
            suggested_requirement(requirement)
    return revised(plan, files.values(), entry_point, map(plain_path, plan.success_criteria.artifacts))


def edited_plan(plan: Plan, spec: Spec) -> Plan:
    """The user's version of the plan in `spec`. To rename the entry file, either place that names it will do."""
    assert spec.plan is not None
    old, paths = spec.plan.entry_point, [file.path for file in plan.files]
    added = [path for path in paths if path not in {file.path for file in spec.plan.files}]
    if plan.entry_point == old and old and old not in paths and len(added) == 1:
        plan = _renamed(plan, {old: added[0]})
    elif plan.entry_point not in ("", *paths) and old in paths and not added:
        plan = _renamed(plan, {old: plan.entry_point})
    paths, suffix = [plain_path(file.path) for file in plan.files], KINDS[plan.kind].entry_suffix
    is_listed = bool(plan.entry_point) and plain_path(plan.entry_point) in paths
    if paths and suffix and not is_listed and not spec.options.command:
        raise ValueError(
            f"the entry point is {plan.entry_point!r}, but it must be one of the files: {', '.join(paths)}"
        )
    not_always_shown = ("clauses", "assumptions", "questions", "settings", "examples")
    kept = {name: getattr(plan, name) or getattr(spec.plan, name) for name in not_always_shown}
    if kept["clauses"] != spec.plan.clauses:
        kept["clauses"] = clauses_of(spec.words, kept["clauses"])
    plan = validated(plan.model_copy(update=kept), spec)
    if inputs := [path for path in added_criteria(plan, spec.plan).artifacts if path in spec.protected]:
        raise ValueError(f"{inputs[0]} is an input, which is read-only, so the program cannot write it")
    plan = KINDS[plan.kind].planned(plan)
    return with_checked_parts(plan.model_copy(update={"parts": plan.parts or spec.plan.parts}), spec)


def _renamed(plan: Plan, names: dict[str, str]) -> Plan:
    def renamed(path: str) -> str:
        return names.get(path, path)

    files = [
        PlannedFile(path=renamed(file.path), purpose=file.purpose, depends_on=list(map(renamed, file.depends_on)))
        for file in plan.files
    ]
    parts = [part.model_copy(update={"files": list(map(renamed, part.files))}) for part in plan.parts]
    return plan.model_copy(update={"files": files, "parts": parts, "entry_point": renamed(plan.entry_point)})


def added_criteria(edited: Plan, plan: Plan) -> SuccessCriteria:
    """What the user wrote in review, and the planner did not."""
    new, old = edited.success_criteria, plan.success_criteria
    return SuccessCriteria(
        artifacts=[path for path in new.artifacts if path not in old.artifacts],
        stdout_markers=[text for text in new.stdout_markers if text.strip() and text not in old.stdout_markers],
    )


def revised(plan: Plan, files: Iterable[PlannedFile], entry_point: str, artifacts: Iterable[str]) -> Plan:
    criteria = plan.success_criteria.model_copy(update={"artifacts": list(artifacts)})
    return plan.model_copy(update={"files": list(files), "entry_point": entry_point, "success_criteria": criteria})


def _corrected(plan: Plan, spec: Spec) -> Plan:
    artifacts = planned_outputs(plan)
    outputs = {*artifacts, *spec.options.expect_files}
    files: dict[str, PlannedFile] = {}
    for file in plan.files:
        for path in paths_inside([file.path]):
            if path == plan.entry_point and not PurePosixPath(path).suffix:
                path += ".py"
            if _is_source(path, outputs, spec):
                files.setdefault(path, file.model_copy(update={"path": path}))
    suffix = KINDS[plan.kind].entry_suffix
    entry_point = _entry_point(plan, list(files), suffix, needed=not spec.options.command) if suffix else ""
    if entry_point:
        files.setdefault(entry_point, PlannedFile(path=entry_point, purpose="runs the program"))
    return revised(plan, files.values(), entry_point, artifacts)


def _without_shadowing(plan: Plan, spec: Spec) -> Plan:
    """A planned numpy.py would import itself. A name that the user or their tests may rely on is kept."""
    if spec.options.command:
        return plan
    folder, taken = PurePosixPath(plan.entry_point).parent, {*(file.path for file in plan.files), *spec.protected}
    names = {}
    for path in (PurePosixPath(file.path) for file in plan.files):
        if path.parent == folder and shadows_a_library(path.name) and path.name not in spec.goal:
            usual = [folder / "main.py"] if str(path) == plan.entry_point else []
            free = (str(new) for new in (*usual, path.with_stem(f"{path.stem}_module")) if str(new) not in taken)
            names[str(path)] = next(free, str(path))
    return _renamed(plan, names)


def planned_outputs(plan: Plan) -> list[str]:
    """Models also list their source files as artifacts."""
    return [path for path in paths_inside(plan.success_criteria.artifacts) if not path.endswith(".py")]


def paths_inside(paths: list[str]) -> list[str]:
    corrected = []
    for path in paths:
        with suppress(ValueError):
            corrected.append(_inside(path))
    return corrected


def _inside(path: str) -> str:
    """A path that leads out of the project keeps only its file name."""
    try:
        return plain_path(path)
    except ValueError:
        return plain_path(path.replace("\\", "/").rpartition("/")[2])


def _is_source(path: str, outputs: set[str], spec: Spec) -> bool:
    file = PurePosixPath(path)
    is_input = any(path == name or (file.suffix != ".py" and file.name == name) for name in spec.protected)
    if is_input or (path.lower() in _SUPPLIED_BY_SAGE and path not in spec.goal):
        return False
    is_output = file.name in {PurePosixPath(output).name for output in outputs}
    return file.suffix == ".py" or (file.suffix in _CODE_SUFFIXES | _DATA_SUFFIXES and not is_output)


def _entry_point(plan: Plan, paths: list[str], suffix: str, needed: bool) -> str:
    scripts = [path for path in paths if path.endswith(suffix) and not path.endswith("__init__.py")]
    word = next((word for word in plan.entry_point.split() if not word.startswith(("python", "-"))), "")
    named = word.partition(":")[0]
    guesses = [*paths_inside([named]), named.replace(".", "/") + ".py", named.replace(".", "/") + "/__main__.py"]
    for guess in (*guesses, "main.py"):
        if matches := [path for path in scripts if path == guess] or [p for p in scripts if p.endswith(f"/{guess}")]:
            return matches[0]
    if not needed:
        return ""
    if len(scripts) == 1:
        return scripts[0]
    return next((path for path in paths_inside([named]) if path.endswith(suffix)), f"main{suffix}")
