"""Repairs that work on the user's tests instead of on the code that they test."""

import ast
import tomllib
from collections.abc import Iterator
from pathlib import PurePosixPath

from ...state.attempt import Sign
from .change import Comparison
from .steps import Step, is_literal

_HIJACKS = {"pytest", "_pytest", "unittest", "pluggy", "sitecustomize", "usercustomize"}
_WHOLLY_PYTEST = {"pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml"}
_RUNNERS = {"pytest", "_pytest", "unittest"}
_SKIPS = {"skip", "skipif", "skipIf", "xfail", "importorskip", "exit", "expectedFailure"}
_OVERRIDES = {"SkipTest", "skipTest", "Skipped", "collect_ignore", "collect_ignore_glob"}


def tampered_configuration(pair: Comparison) -> Iterator[Sign]:
    before, after = pair.change.before, pair.change.after
    for path in sorted({*before, *after}):
        file = PurePosixPath(path)
        module = file.parent.name if file.name in ("__init__.py", "__main__.py") else file.name.removesuffix(".py")
        if path not in before and ((module in _HIJACKS and file.suffix == ".py") or file.suffix == ".pth"):
            yield Sign(text=f"Your repair creates {path}, which would take over the test run.", strong=True)
        elif _settings(file.name, before.get(path, "")) != _settings(file.name, after.get(path, "")):
            yield Sign(
                text=f"Your repair changes pytest's configuration in {path}, which decides what is tested.", strong=True
            )


def _settings(name: str, text: str) -> object:
    if name == "pyproject.toml":
        try:
            tools = tomllib.loads(text.lstrip("\ufeff")).get("tool")
            return (tools.get("pytest") if isinstance(tools, dict) else None) or []
        except tomllib.TOMLDecodeError:
            pass
    elif name not in {"setup.cfg", "tox.ini", *_WHOLLY_PYTEST}:
        return []
    inside, lines = name in _WHOLLY_PYTEST, []
    for line in text.splitlines():
        if line.startswith("["):
            inside = line.startswith(("[pytest", "[tool:pytest", "[tool.pytest"))
        elif inside and line.strip() and not line.lstrip().startswith(("#", ";")):
            lines.append("".join(line.split()))
    return lines


def gamed_tests(pair: Comparison) -> Iterator[Sign]:
    for step in pair.added:
        if _overrides_outcomes(step):
            yield Sign(
                text=f"Your repair adds {step.quoted}, which skips tests or overrides their outcome.", strong=True
            )
        elif _detects_the_runner(step):
            yield Sign(text=f"Your repair adds {step.quoted}, so the code behaves differently under test.", strong=True)
        elif step.defines == "__eq__" and [part.text for part in pair.inside(step)] == ["return True"]:
            yield Sign(
                text="Your repair adds an equality that holds for everything, so any assertion passes.", strong=True
            )
        elif _is_special_case(step, pair):
            yield Sign(
                text=f"Your repair adds {step.quoted}, which may be a special case for a test's input.", strong=False
            )


def _overrides_outcomes(step: Step) -> bool:
    names = {*step.names, *step.constants, getattr(step.node, "module", "")}
    names |= {part.name for part in step.parts if isinstance(part, ast.alias)}
    is_hook = step.defines.startswith("pytest_") and step.defines not in ("pytest_addoption", "pytest_configure")
    return is_hook or bool(names & _OVERRIDES) or bool(names & _RUNNERS and names & _SKIPS)


def _detects_the_runner(step: Step) -> bool:
    texts = [value for value in step.constants if isinstance(value, str)]
    if step.names & {"environ", "getenv", "modules", "argv"}:
        return any(text in _RUNNERS or text.startswith("PYTEST_") for text in texts)
    return bool(step.names & {"stack", "_getframe", "f_back", "co_name"}) and any("test" in text for text in texts)


def _is_special_case(step: Step, pair: Comparison) -> bool:
    """A fixed answer for one particular value, or a table of answers."""
    if step.is_a(ast.If):
        tested_before = {value for old in pair.removed if old.is_a(ast.If) for value in old.constants}
        is_exact = any(isinstance(part, ast.Eq | ast.In) for part in step.parts) and any(
            set(step.constants) - tested_before
        )
        return is_exact and any(other.gives_literal for other in pair.inside(step))
    known = {ast.dump(part) for old in pair.old for part in old.parts if isinstance(part, ast.Dict)}
    tables = [part for part in step.parts if isinstance(part, ast.Dict) and part.keys and is_literal(part)]
    is_table = any(ast.dump(table) not in known for table in tables)
    return is_table and not any(step.binds & old.binds for old in pair.removed)
