"""What earlier releases stored, in today's form. All stored states and results are read through here.

Rows are never rewritten, so each step looks at what a value lacks, and not at the release that began its run. The
values are shared between checkpoints, and are copied where they change.
"""

import json
from typing import Any, get_args

from ..state.execution import Limit
from ..state.run import Result, RunState

Stored = dict[str, Any]


def read_state(values: Stored) -> RunState:
    return RunState.model_validate(migrated(values))


def read_result(text: str) -> Result:
    return Result.model_validate(_with_assurance(json.loads(text)))


def migrated(values: Stored) -> Stored:
    """A whole state, as a checkpoint holds it."""
    return _with_limit_kinds(_with_refusal(_with_requirement(_with_assurance(values))))


def changes_to_update(update: Stored, before: Stored) -> Stored:
    """For what a node wrote just before a crash. `before` is the state that it started from, as it is stored."""
    after = before | update
    return {name: value for name, value in migrated(after).items() if value != after.get(name)}


def _with_assurance(values: Stored) -> Stored:
    """515c64e had no grades. What it verified at least ran."""
    if values.get("status") == "verified" and "assurance" not in values:
        return values | {"assurance": "ran"}
    return values


def _with_requirement(values: Stored) -> Stored:
    """515c64e required no grade."""
    if "options" in values and "require" not in values["options"]:
        return values | {"options": values["options"] | {"require": "ran"}}
    return values


def _with_refusal(values: Stored) -> Stored:
    """515c64e showed a refusal only by the lack of a repair."""
    if "refused" in values or values.get("node") not in ("coder", "feedback"):
        return values
    went_on = values.get("attempts") and not values.get("stop_reason")
    return values | {"refused": bool(went_on and not values.get("repair"))}


def _with_limit_kinds(values: Stored) -> Stored:
    """515c64e stored the limit that ended an execution only in words, which name its kind."""
    attempts = []
    for attempt in values.get("attempts", []):
        execution = attempt.get("execution")
        if execution and execution.get("limit") and "limit_kind" not in execution:
            kind = next((kind for kind in get_args(Limit) if kind in execution["limit"]), None)
            attempt = attempt | {"execution": execution | {"limit_kind": kind}}
        attempts.append(attempt)
    return values | {"attempts": attempts} if attempts else values
