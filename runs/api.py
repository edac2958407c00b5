"""The Python API, which the package itself offers by name. The work is imported only once its process is loading."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from os import PathLike
from threading import Event
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from .spawning import spawn

if TYPE_CHECKING:
    from ..state.options import Options
    from ..state.run import Result, RunState
    from .following import Progress

Place = str | PathLike[str]


class Common(TypedDict, total=False):
    inputs: Sequence[Place]
    options: Options | None
    timeout: float | None
    allow_network: bool
    progress: Callable[[Progress], None] | None
    cancel: Event | None


class Checking(Common, total=False):
    python: str | None


class Building(Common, total=False):
    model: str | None
    base_url: str | None
    output_dir: Place | None


class Repairing(Checking, Building, total=False):
    apply: bool
    branch: str | None


class Auditing(Checking, total=False):
    since: str | None
    model: str | None
    base_url: str | None


def run(goal: str, **choices: Unpack[Building]) -> Result:
    """Build a project from a goal, as `sage run` does. A project that fails is a result, not an exception."""
    if choices.get("progress") or choices.get("cancel"):
        return _in_its_own_process("run", None, goal, choices, Building)
    from .api_calls import in_this_process, request_for

    _refuse_others(choices, Building)
    return in_this_process(request_for("run", None, goal, choices))


def check(path: Place, **choices: Unpack[Checking]) -> Result:
    """Install, run and judge a folder or a script, as `sage check` does."""
    return _in_its_own_process("check", path, "", choices, Checking)


def fix(path: Place, *, bug: str | None = None, **choices: Unpack[Repairing]) -> Result:
    """Repair a copy of a project, as `sage fix` does."""
    return _in_its_own_process("fix", path, bug or "", choices, Repairing)


def change(path: Place, request: str, **choices: Unpack[Repairing]) -> Result:
    """Make a requested change to a copy of a project, as `sage change` does."""
    return _in_its_own_process("change", path, request, choices, Repairing)


def upgrade(path: Place, packages: Sequence[str] = (), **choices: Unpack[Repairing]) -> Result:
    """Move a copy of a working project to the newest releases, or to `python`, as `sage upgrade` does."""
    names = [packages] if isinstance(packages, str) else packages
    return _in_its_own_process("upgrade", path, "", choices, Repairing, names)


def audit(path: Place, claim: str = "", **choices: Unpack[Auditing]) -> Result:
    """Judge the change in a work tree against an earlier commit, as `sage audit` does."""
    return _in_its_own_process("audit", path, claim, choices, Auditing)


def resume(run_id: str | None = None, *, max_iterations: int | None = None, max_tokens: int | None = None) -> Result:
    """Go on with a run, by default the latest unfinished one. A plan that awaits review is approved."""
    from .api_calls import resumed

    return resumed(run_id, max_iterations=max_iterations, max_tokens=max_tokens)


def history(run_id: str) -> list[RunState]:
    """A stored run's state after each step. Item 0 is the request."""
    from .api_calls import states_of

    return states_of(run_id)


def _refuse_others(choices: Common, known: Any) -> None:
    if unknown := choices.keys() - known.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")


def _in_its_own_process(
    task: str, path: Place | None, goal: str, choices: Common, known: Any, packages: Sequence[str] = ()
) -> Result:
    _refuse_others(choices, known)
    with spawn() as process:
        from .api_calls import in_the_process, request_for

        return in_the_process(process, request_for(task, path, goal, choices, packages), choices)
