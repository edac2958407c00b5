"""What the functions of the Python API do."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from subprocess import Popen
from threading import Event
from typing import Any

from ..config import Config
from ..state.errors import UnavailableError
from ..state.options import Options
from ..state.run import Result, RunState
from ..store.store import open_store
from .background import RunProcess, Start
from .choices import Choices
from .following import follow
from .masked import MaskedRun
from .requests import RunRequest


def request_for(
    task: str, path: str | PathLike[str] | None, goal: str, choices: Mapping[str, Any], packages: Sequence[str] = ()
) -> RunRequest:
    named = {name: value for name, value in choices.items() if name not in ("progress", "cancel")}
    options = named.pop("options", None) or Options()
    named["inputs"] = [Path(given) for given in named.get("inputs", ())]
    if named.get("output_dir") is not None:
        named["output_dir"] = str(Path(named["output_dir"]))
    source = None if path is None else Path(path)
    request = Choices.of(**named, use_model=options.use_model).request(task, goal, source, packages)
    return replace(request, options=options)


def in_this_process(request: RunRequest) -> Result:
    from .runner import Runner

    config = Config.load()
    with open_store(config) as store:
        return Runner(config, store).start(request)


def in_the_process(spawned: Popen[bytes], request: RunRequest, choices: Mapping[str, Any]) -> Result:
    """A process can be interrupted in the middle of an install, an execution or a model's reply. A thread cannot."""
    tell, cancel = choices.get("progress"), choices.get("cancel") or Event()
    with open_store(Config.load()) as store:
        stored = store.new_run()
        process = RunProcess(Start(request, run_id=stored.id), spawned)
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


def resumed(run_id: str | None, **budgets: int | None) -> Result:
    from ..nodes.review import Decision
    from .runner import Runner

    config, choices = Config.load(), Choices.of(**budgets)
    with open_store(config) as store:
        stored = store.latest_unfinished(or_failed=bool(choices)) if run_id is None else store.find(run_id)
        decision = Decision(action="approve") if stored.result().stop_reason == "awaiting_review" else None
        return Runner(config, store, reviewer=lambda state: decision).resume(stored, choices)


def states_of(run_id: str) -> list[RunState]:
    with open_store(Config.load()) as store:
        return [step.state for step in MaskedRun(store.find(run_id)).steps()]
