"""Asking the user about a plan, its questions and its tests."""

import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path

from pydantic import ValidationError
from rich.console import Console

from ..llm.structured import describe_invalid
from ..nodes.review import Decision
from ..reading import read_file
from ..runs.rulings import unsettled_tests
from ..runs.runner import checked_decision
from ..state.errors import InputError
from ..state.paths import is_test_module
from ..state.replies import Plan, question_and_guess
from ..state.run import RunState
from ..state.text import decode
from .progress import Progress
from .report import show_for_review
from .terminal import console, say, text


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def decision_from_flags(plan: Path | None, tests: Path | None, reject: bool, state: RunState) -> Decision | None:
    """With no flag and no terminal to ask at, resuming a waiting run approves its plan."""
    if reject:
        return Decision(action="reject")
    if plan or tests:
        return Decision(
            action="edit",
            plan=_read_plan(plan) if plan else None,
            tests=_read_tests(tests, state.suite.folder) if tests else None,
        )
    return None if at_terminal() else Decision(action="approve")


def ask_at_terminal(state: RunState, progress: Progress) -> Decision | None:
    if not at_terminal():
        return None
    assert state.plan is not None
    decision = Decision(action="approve")
    with progress.paused() as out:
        while True:
            plan, tests = decision.plan or state.plan, decision.tests or state.suite.files
            show_for_review(out, plan, tests)
            try:
                answer = out.input("Approve, edit the plan, edit the tests or reject? [a/e/t/r] ").strip().lower()[:1]
            except EOFError:
                return None
            if answer in ("a", "y"):
                return decision
            if answer in ("r", "n"):
                return Decision(action="reject")
            if answer == "e":
                decision = _with_edited_plan(decision, plan, state, out) or decision
            if answer == "t":
                decision = _with_edited_tests(decision, tests, state, out) or decision


def ask_questions(state: RunState, progress: Progress) -> list[str] | None:
    assert state.plan is not None
    answers = []
    with progress.paused() as out:
        for question, guess in map(question_and_guess, state.plan.questions):
            say(out, question, "bold")
            say(out, f"  {guess}")
            try:
                answers.append(out.input("Your answer, or Enter to accept that: "))
            except EOFError:
                return None
    return answers


def ask_which_is_right(state: RunState) -> list[str]:
    """As `--right` takes them. The report above has shown each test, with both values."""
    out, rulings = console(stderr=True), []
    for test in (ruling.check for ruling in unsettled_tests(state)):
        try:
            answer = out.input(text(f"Which is right, the program or {test}? [p/t, or Enter to leave it] "))
        except (EOFError, KeyboardInterrupt):
            return []
        rulings += [f"{test}={side}" for side in ("program", "test") if answer.strip().lower() in (side, side[0])]
    return rulings


def _with_edited_plan(so_far: Decision, plan: Plan, state: RunState, out: Console) -> Decision | None:
    def read(folder: Path) -> Decision:
        return Decision(action="edit", plan=_read_plan(folder / "plan.json"), tests=so_far.tests)

    return _in_editor({"plan.json": plan.model_dump_json(indent=2)}, read, state, out)


def _with_edited_tests(so_far: Decision, tests: Mapping[str, str], state: RunState, out: Console) -> Decision | None:
    def read(folder: Path) -> Decision:
        return Decision(action="edit", plan=so_far.plan, tests=_read_tests(folder, state.suite.folder))

    texts = {Path(path).name: source for path, source in tests.items()}
    return _in_editor(texts or {"test_acceptance.py": ""}, read, state, out)


def _in_editor(
    texts: Mapping[str, str], read: Callable[[Path], Decision], state: RunState, out: Console
) -> Decision | None:
    editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
    with tempfile.TemporaryDirectory() as folder:
        for name, content in texts.items():
            Path(folder, name).write_text(content, encoding="utf-8")
        while True:
            try:
                subprocess.run([*editor, *(Path(folder, name) for name in texts)], check=False)
                decision = read(Path(folder))
                checked_decision(decision, state)
            except (InputError, OSError) as error:
                say(out, str(error), "red")
                if not out.input("Edit it again? [y/n] ").lower().startswith("y"):
                    return None
            else:
                return decision


def _read_tests(given: Path, folder: str) -> dict[str, str]:
    """One file, or the test files in a folder, by the paths that they get in the project."""
    try:
        files = [file for file in sorted(given.iterdir()) if is_test_module(file.name)] if given.is_dir() else [given]
        tests = {f"{folder}/{file.name}": decode(read_file(file), file.name) for file in files}
    except OSError as error:
        raise InputError(f"The tests in {given} cannot be read: {error.strerror}.") from error
    if not tests:
        raise InputError(f"{given} holds no file named like test_totals.py.")
    return tests


def _read_plan(file: Path) -> Plan:
    try:
        return Plan.model_validate_json(decode(read_file(file)))
    except ValidationError as error:
        raise InputError(f"{file} is not a plan: {describe_invalid(error)}.") from error
