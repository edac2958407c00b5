"""The Python API, which the package itself offers by name."""

from collections.abc import Callable, Sequence
from os import PathLike
from pathlib import Path
from threading import Event
from typing import Any, TypedDict, Unpack, cast

from pydantic import ValidationError

from ..config import Config
from ..llm.structured import describe_invalid
from ..nodes.review import Decision
from ..state.errors import InputError, UnavailableError
from ..state.jobs import job_named
from ..state.options import Options
from ..state.run import Result, RunState
from ..store.store import open_store
from .background import Job, Start
from .following import Progress, follow
from .masked import MaskedRun
from .requests import RunRequest
from .runner import Runner
from .steering import Steering

Place = str | PathLike[str]


class Checking(TypedDict, total=False):
    inputs: Sequence[Place]
    options: Options | None
    python: str | None
    timeout: float | None
    allow_network: bool
    progress: Callable[[Progress], None] | None
    cancel: Event | None


class Repairing(Checking, total=False):
    model: str | None
    base_url: str | None
    apply: bool
    output_dir: Place | None
    branch: str | None


def run(
    goal: str,
    *,
    output_dir: Place | None = None,
    inputs: Sequence[Place] = (),
    options: Options | None = None,
    model: str | None = None,
    base_url: str | None = None,
    timeout: float = 60,
    allow_network: bool = False,
    progress: Callable[[Progress], None] | None = None,
    cancel: Event | None = None,
) -> Result:
    """Build a project from a goal, as `sage run` does. A project that fails is a result, not an exception."""
    choices = Repairing(output_dir=output_dir, inputs=inputs, options=options, model=model, base_url=base_url)
    request = _request("run", None, goal, choices | {"timeout": timeout, "allow_network": allow_network})
    if progress or cancel:
        return _in_its_own_process(request, {"progress": progress, "cancel": cancel})
    config = Config.load()
    with open_store(config) as store:
        return Runner(config, store).start(request)


def check(path: Place, **choices: Unpack[Checking]) -> Result:
    """Install, run and judge a folder or a script, as `sage check` does."""
    _refuse_others(choices, Checking)
    return _in_its_own_process(_request("check", path, "", cast(Repairing, choices)), choices)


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


def resume(run_id: str | None = None, *, max_iterations: int | None = None, max_tokens: int | None = None) -> Result:
    """Go on with a run, by default the latest unfinished one. A plan that awaits review is approved."""
    config, steering = Config.load(), Steering(max_iterations, max_tokens)
    with open_store(config) as store:
        stored = store.latest_unfinished(or_failed=steering != Steering()) if run_id is None else store.find(run_id)
        decision = Decision(action="approve") if stored.result().status == "waiting" else None
        return Runner(config, store, reviewer=lambda state: decision).resume(stored, steering)


def history(run_id: str) -> list[RunState]:
    """A stored run's state after each step. Item 0 is the request."""
    with open_store(Config.load()) as store:
        return [step.state for step in MaskedRun(store.find(run_id)).steps()]


def _refuse_others(choices: Checking, known: Any) -> None:
    if unknown := choices.keys() - known.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")


def _request(task: str, path: Place | None, goal: str, choices: Repairing, packages: Sequence[str] = ()) -> RunRequest:
    _refuse_others(choices, Repairing)
    config, options, folder = Config.load(), choices.get("options") or Options(), choices.get("output_dir")
    named = ("python", "timeout", "allow_network", "apply", "branch")
    fields: dict[str, Any] = {name: value for name, value in choices.items() if name in named and value is not None}
    fields["output_dir"] = None if folder is None else str(Path(folder))
    use_model = job_named(task).from_scratch or (options.use_model and job_named(task).may_ask_a_model)
    try:
        settings = config.settings(choices.get("base_url"), choices.get("model"), use_model=use_model, **fields)
    except ValidationError as error:
        raise InputError(f"An argument is not valid: {describe_invalid(error)}.") from error
    source, inputs = None if path is None else Path(path), [Path(given) for given in choices.get("inputs", ())]
    warnings = config.key_warnings(settings.endpoint)
    return RunRequest(task, goal, options, settings, source, inputs, warnings=warnings, packages=packages)


def _in_its_own_process(request: RunRequest, choices: Checking) -> Result:
    """A process can be interrupted in the middle of an install, an execution or a model's reply. A thread cannot."""
    tell, cancel = choices.get("progress") or (lambda news: None), choices.get("cancel") or Event()
    with open_store(Config.load()) as store:
        stored = store.new_run()
        job = Job(Start(request, run_id=stored.id))
        try:
            follow(stored, job, tell, cancel.is_set)
        finally:
            job.interrupt()
            job.ended.result()
        if not stored.exists():
            if job.was_interrupted:
                return Result(status="interrupted", stop_reason="interrupted")
            job.started.result()
        result = stored.result()
        if result.status != "interrupted" or job.was_interrupted:
            return result
        error = UnavailableError(stored.activity().error or "The run's process was ended from outside.")
        error.result = result
        raise error
