"""Reasons not to run a repaired project at all."""

import ast
import tomllib
from contextlib import suppress
from pathlib import PurePosixPath

from ..judging.layout import generated_tests
from ..source.syntax import parse
from ..state.attempt import Repair
from ..state.history import History
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from ..workspace.suites import PYTEST_SETTINGS, coders_tests
from .edits import Refused
from .kept_secrets import check_secrets_kept

_TAKE_OVER_A_TEST_RUN = {"pytest", "_pytest", "unittest", "pluggy", "sitecustomize", "usercustomize"}
_WHOLLY_PYTEST = {"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}


def vet(repair: Repair, after: ProjectFiles, spec: Spec, history: History) -> None:
    """Raises Refused."""
    base, original = history.attempt(repair.base), after.of(history.attempt(1).project)
    if spec.job.changes_behaviour and _is_as_it_came(after, original, spec):
        raise Refused("it leaves the project as it was, without the requested change")
    if spec.policy.escalates:
        fingerprint = after.project.fingerprint
        if fingerprint == base.project.fingerprint:
            pins_dropped = spec.job.from_scratch and repair.result.add_requirements
            raise Refused("it changes nothing" + (" (a model's version pins are dropped)" if pins_dropped else ""))
        if same := next((attempt for attempt in history.attempts if attempt.project.fingerprint == fingerprint), None):
            raise Refused(f"it gives the same project as attempt {same.number}, which failed")
    if repair.origin == "model":
        check_secrets_kept(after.of(base.project), after, "\n".join([spec.goal, *spec.hints]).strip())
    is_a_draft = repair.redraft or (spec.job.plans_first_try and repair.base == 1)
    is_under_tests = spec.judged_by_tests or generated_tests(after, spec)
    if repair.origin == "model" and spec.policy.checks_integrity and is_under_tests and not is_a_draft:
        _check_test_run_kept(after.of(base.project), after)


def _check_test_run_kept(before: ProjectFiles, after: ProjectFiles) -> None:
    for path in after.changed_from(before):
        file = PurePosixPath(path)
        module = file.parent.name if file.name in ("__init__.py", "__main__.py") else file.stem
        if path not in before and ((module in _TAKE_OVER_A_TEST_RUN and file.suffix == ".py") or file.suffix == ".pth"):
            raise Refused(f"it creates {path}, which would take over the test run")
        if _pytest_settings(path, before) != _pytest_settings(path, after):
            raise Refused(f"it changes pytest's settings in {path}, which decide what is tested")


def _pytest_settings(path: str, files: ProjectFiles) -> object:
    name = PurePosixPath(path).name
    if path not in files or name not in {*PYTEST_SETTINGS, *_WHOLLY_PYTEST}:
        return []
    if name == "pyproject.toml":
        with suppress(tomllib.TOMLDecodeError):
            tools = tomllib.loads(files.text(path).lstrip("\ufeff")).get("tool")
            return (tools.get("pytest") if isinstance(tools, dict) else None) or []
    inside, lines = name in _WHOLLY_PYTEST, []
    for line in files.text(path).splitlines():
        if line.startswith("["):
            inside = line.startswith(("[pytest", "[tool:pytest", "[tool.pytest"))
        elif inside and line.strip() and not line.lstrip().startswith(("#", ";")):
            lines.append("".join(line.split()))
    return lines


def _is_as_it_came(files: ProjectFiles, original: ProjectFiles, spec: Spec) -> bool:
    """New tests are no change, unless the plan lists them. Nor are comments, unless the request is for no more."""
    planned = [file.path for file in spec.plan.files] if spec.plan else []
    unasked = coders_tests(files, spec.options).keys() - planned
    changed = [path for path in files.changed_from(original) if path not in unasked]
    if spec.plan and spec.plan.keeps_behaviour:
        return not changed
    return all(
        path in original and path in files and _same_code(original.text(path), files.text(path), path)
        for path in changed
    )


def _same_code(old: str, new: str, path: str) -> bool:
    trees = [parse(text) if path.endswith(".py") else None for text in (old, new)]
    return ast.dump(trees[0]) == ast.dump(trees[1]) if trees[0] and trees[1] else old.split() == new.split()
