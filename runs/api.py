"""The Python API, which the package itself offers by name."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from threading import Event
from typing import Any, TypedDict, Unpack

from ..config import Config
from ..state.errors import UnavailableError
from ..state.options import Options
from ..state.run import Result, RunState
from ..store.store import open_store
from .background import RunProcess, Start
from .choices import Choices
from .following import Progress, follow
from .masked import MaskedRun
from .requests import RunRequest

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
    _refuse_others(choices, Building)
    request = _request("run", None, goal, choices)
    if choices.get("progress") or choices.get("cancel"):
        return _in_its_own_process(request, choices)
    from .runner import Runner  # with LangGraph, which the other jobs load only in their own process

    config = Config.load()
    with open_store(config) as store:
        return Runner(config, store).start(request)


def check(path: Place, **choices: Unpack[Checking]) -> Result:
    """Install, run and judge a folder or a script, as `sage check` does."""
    _refuse_others(choices, Checking)
    return _in_its_own_process(_request("check", path, "", choices), choices)


def fix(path: Place, *, bug: str | None = None, **choices: Unpack[Repairing]) -> Result:
    """Repair a copy of a project, as `sage fix` does."""
    return _in_its_own_process(_request("fix", path, bug or "", choices), choices)


def change(path: Place, request: str, **choices: Unpack[Repairing]) -> Result:
    """Make a requested change to a copy of a project, as `sage change` does."""
    return _in_its_own_process(_request("change", path, request, choices), choices)


def upgrade(path: Place, packages: Sequence[str] = (), **choices: Unpack[Repairing]) -> Result:
    """Move a copy of a working project to the newest releases, or to `python`, as `sage upgrade` does."""
    names = [packages] if isinstance(packages, str) else packages
    return _in_its_own_process(_request("upgrade", path, "", choices, names), choices)


def audit(path: Place, claim: str = "", **choices: Unpack[Auditing]) -> Result:
    """Judge the change in a work tree against an earlier commit, as `sage audit` does."""
    return _in_its_own_process(_request("audit", path, claim, choices, known=Auditing), choices)


def resume(run_id: str | None = None, *, max_iterations: int | None = None, max_tokens: int | None = None) -> Result:
    """Go on with a run, by default the latest unfinished one. A plan that awaits review is approved."""
    from ..nodes.review import Decision
    from .runner import Runner

    config, choices = Config.load(), Choices.of(max_iterations=max_iterations, max_tokens=max_tokens)
    with open_store(config) as store:
        stored = store.latest_unfinished(or_failed=bool(choices)) if run_id is None else store.find(run_id)
        decision = Decision(action="approve") if stored.result().stop_reason == "awaiting_review" else None
        return Runner(config, store, reviewer=lambda state: decision).resume(stored, choices)


def history(run_id: str) -> list[RunState]:
    """A stored run's state after each step. Item 0 is the request."""
    with open_store(Config.load()) as store:
        return [step.state for step in MaskedRun(store.find(run_id)).steps()]


def _refuse_others(choices: Common, known: Any) -> None:
    if unknown := choices.keys() - known.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")


def _request(
    task: str, path: Place | None, goal: str, choices: Common, packages: Sequence[str] = (), known: Any = Repairing
) -> RunRequest:
    _refuse_others(choices, known)
    named: dict[str, Any] = {name: value for name, value in choices.items() if name not in ("progress", "cancel")}
    options = named.pop("options", None) or Options()
    named["inputs"] = [Path(given) for given in named.get("inputs", ())]
    if named.get("output_dir") is not None:
        named["output_dir"] = str(Path(named["output_dir"]))
    source = None if path is None else Path(path)
    request = Choices.of(**named, use_model=options.use_model).request(task, goal, source, packages)
    return replace(request, options=options)


def _in_its_own_process(request: RunRequest, choices: Common) -> Result:
    """A process can be interrupted in the middle of an install, an execution or a model's reply. A thread cannot."""
    tell, cancel = choices.get("progress"), choices.get("cancel") or Event()
    with open_store(Config.load()) as store:
        stored = store.new_run()
        process = RunProcess(Start(request, run_id=stored.id))
        try:
            follow(stored, process, tell, cancel.is_set)
        finally:
            process.interrupt()
            process.ended.result()
        if not stored.exists():
            if process.was_interrupted:
                return Result(status="interrupted", stop_reason="interrupted")
            process.started.result()
        result = stored.result()
        if result.status != "interrupted" or process.was_interrupted:
            return result
        error = UnavailableError(stored.activity().error or "The run's process was ended from outside.")
        error.result = result
        raise error
