"""Asking the user about a plan."""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from pydantic import ValidationError
from rich.console import Console

from ..llm.structured import describe_invalid
from ..nodes.review import Decision
from ..runs.runner import checked_decision
from ..state.errors import InputError
from ..state.replies import Plan
from ..state.run import RunState
from ..state.text import decode
from .progress import Progress
from .terminal import say


def _at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def decision_from_flags(plan: Path | None, reject: bool) -> Decision | None:
    """With no flag and no terminal to ask at, resuming a waiting run approves its plan."""
    if reject:
        return Decision(action="reject")
    if plan:
        return Decision(action="edit", plan=_read_plan(plan))
    return None if _at_terminal() else Decision(action="approve")


def ask_at_terminal(state: RunState, progress: Progress) -> Decision | None:
    if not _at_terminal():
        return None
    assert state.plan is not None
    decision = Decision(action="approve")
    with progress.paused() as out:
        while True:
            plan = decision.plan or state.plan
            say(out, plan.model_dump_json(indent=2))
            try:
                answer = out.input("Approve, edit or reject this plan? [a/e/r] ").strip().lower()[:1]
            except EOFError:
                return None
            if answer in ("a", "y"):
                return decision
            if answer in ("r", "n"):
                return Decision(action="reject")
            if answer == "e":
                decision = _edited(plan, state, out) or decision


def _edited(plan: Plan, state: RunState, out: Console) -> Decision | None:
    editor = shlex.split(os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "plan.json")
        file.write_text(plan.model_dump_json(indent=2), encoding="utf-8")
        while True:
            try:
                subprocess.run([*editor, str(file)], check=False)
                decision = Decision(action="edit", plan=_read_plan(file))
                checked_decision(decision, state)
            except (InputError, OSError) as error:
                say(out, str(error), "red")
                if not out.input("Edit it again? [y/n] ").lower().startswith("y"):
                    return None
            else:
                return decision


def _read_plan(file: Path) -> Plan:
    try:
        return Plan.model_validate_json(decode(file.read_bytes()))
    except OSError as error:
        raise InputError(f"The plan {file} cannot be read: {error.strerror}.") from error
    except ValidationError as error:
        raise InputError(f"{file} is not a plan: {describe_invalid(error)}.") from error
