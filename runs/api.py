"""The Python API, which the package itself offers by name."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

from ..config import Config
from ..nodes.review import Decision
from ..state.options import Options
from ..state.run import Result, RunState
from ..store.store import open_store
from .requests import RunRequest
from .runner import Runner
from .steering import Steering


def run(
    goal: str,
    *,
    output_dir: str | PathLike[str] | None = None,
    inputs: Sequence[str | PathLike[str]] = (),
    options: Options | None = None,
    model: str | None = None,
    base_url: str | None = None,
    timeout: float = 60,
    allow_network: bool = False,
) -> Result:
    """Build a project from a goal, as `sage run` does. A project that fails is a result, not an exception."""
    config = Config.load()
    folder = None if output_dir is None else str(Path(output_dir))
    settings = config.settings(base_url, model, timeout=timeout, allow_network=allow_network, output_dir=folder)
    request = RunRequest("run", goal, options or Options(), settings, inputs=[Path(path) for path in inputs])
    with open_store(config) as store:
        return Runner(config, store).start(request)


def resume(run_id: str | None = None, *, max_iterations: int | None = None, max_tokens: int | None = None) -> Result:
    """Go on with a run, by default the latest unfinished one. A plan that awaits review is approved."""
    config, steering = Config.load(), Steering(max_iterations, max_tokens)
    with open_store(config) as store:
        stored = store.find(run_id) if run_id else store.latest_unfinished(or_failed=steering != Steering())
        decision = Decision(action="approve") if stored.result().status == "waiting" else None
        return Runner(config, store, reviewer=lambda state: decision).resume(stored, steering)


def history(run_id: str) -> list[RunState]:
    """A stored run's state after each step. Item 0 is the request."""
    with open_store(Config.load()) as store:
        return [step.state for step in store.find(run_id).steps()]
