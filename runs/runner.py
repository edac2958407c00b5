"""Starting, resuming and forking runs: the one entry for the command line, the app and the Python API."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from ..authoring.plans import validated
from ..authoring.tester import edited_suite
from ..config import Config
from ..graph.build import build
from ..graph.session import Session
from ..graph.steps import Provide
from ..graph.studio import served_services
from ..llm.models import Models
from ..llm.sharing import Shared
from ..nodes.review import Decision
from ..sandbox.environments import Environments
from ..sandbox.isolation import choose_isolation
from ..sandbox.scratch import sweep_abandoned
from ..state.errors import InputError, SageError, UnavailableError
from ..state.observer import Observer
from ..state.options import Settings
from ..state.run import Result, RunState
from ..store.checkpoints import Saver, copy_history, thread
from ..store.database import StoreError
from ..store.runs import Activity, StoredRun
from ..store.store import Store
from .activity import Recorder, result_of
from .call_slots import call_slot
from .requests import RunRequest, check_lock, checked_settings, take_in, with_output_folder
from .steering import Steering

Graph = CompiledStateGraph[RunState, None, Any, Any]
Reviewer = Callable[[RunState], Decision | None]
"""Decides on a plan. None leaves the run waiting."""


@dataclass
class Runner:
    config: Config
    store: Store
    observer: Observer = field(default_factory=Observer)
    reviewer: Reviewer = lambda state: None
    shared: Shared = field(default_factory=Shared)
    patience: float = 1
    """Seconds to wait for another process to let go of a run."""

    def start(self, request: RunRequest) -> Result:
        run = self.store.new_run()
        with run.locked(), _as_sage_errors():
            try:
                state, settings = take_in(request, run.blobs)
                environments = Environments.open(self.config.cache, settings, self.observer)
                check_lock(state, run.blobs, environments)
            except SageError:
                self.store.erase(run)
                raise
            run.create(state, settings, result_of(state, run.id, environments.isolation))
            return self._drive(run)

    def enqueue(self, run: StoredRun, request: RunRequest) -> None:
        """Store a request, unless it is stored already, for `finish` to run here or on another machine."""
        if run.exists():
            return
        with run.locked(self.patience), _as_sage_errors():
            state, settings = take_in(request, run.blobs)
            run.create(state, settings, result_of(state, run.id, "none"))

    def finish(self, run: StoredRun, settings: Settings) -> Result:
        """Safe to repeat. Today's endpoint and limits apply, since a wrong one may be why the run stopped."""
        with run.locked(self.patience), _as_sage_errors():
            if (result := run.result()).status in ("verified", "failed"):
                return result
            stored = run.settings()
            own = {"source_dir": stored.source_dir, "sourcing": stored.sourcing}
            run.save(settings.model_copy(update=own | {"python": settings.python or stored.python}))
            return self._drive(run)

    def resume(self, run: StoredRun, steering: Steering) -> Result:
        """A finished run goes on only if it failed, and `steering` gives it something new."""
        with run.locked(), _as_sage_errors():
            result = run.result()
            if result.status == "verified" or (result.status == "failed" and steering == Steering()):
                return result
            if steering != Steering():
                settings = steering.settings(run.settings(), self.config)
                self._steer(run, steering)
                run.save(settings)
            return self._drive(run)

    def fork(self, parent: StoredRun, step: int, steering: Steering, output_dir: str | None = None) -> Result:
        """The new run has a copy of the history up to `step`, and the parent stays as it was."""
        state = parent.state(step)
        options = parent.state().options.model_copy(update={"review": False})
        state = state.model_copy(update={"options": options, "output_dir": "", "delivered_tree": None})
        state, node = steering.state(state, parent.blobs)
        settings = steering.settings(parent.settings(), self.config)
        settings = checked_settings(settings.model_copy(update={"output_dir": output_dir, "apply": False}), state)
        settings, run = with_output_folder(settings, state), self.store.new_run()
        with run.locked(), _as_sage_errors():
            self._copy(parent, run, state, node, settings)
            return self._drive(run)

    def branch(self, run: StoredRun, parent: StoredRun, state: RunState, settings: Settings) -> None:
        """Store a fork that goes on from `state`, one of the parent's, for `finish` to run."""
        with run.locked(self.patience), _as_sage_errors():
            if not run.exists():
                self.store.erase(run)  # a worker may have died half-way through the copy
                self._copy(parent, run, state, state.node, settings)

    def _copy(self, parent: StoredRun, run: StoredRun, state: RunState, node: str, settings: Settings) -> None:
        self.store.share_files(parent, run)
        for call in parent.calls():
            if call.step <= state.step:
                run.record_call(call)
        copy_history(run.database, run.blobs, parent.id, run.id, state.step)
        _graph(run).update_state(thread(run.id), state.model_dump(mode="json"), as_node=node)
        run.create(state, settings, result_of(state, run.id, parent.result().isolation), f"{parent.id}:{state.step}")

    def _steer(self, run: StoredRun, steering: Steering) -> None:
        graph = _graph(run)
        # These values include those of a node that finished just before a crash.
        values = graph.get_state(thread(run.id)).values
        state, node = steering.state(RunState.model_validate(values) if values else run.start(), run.blobs)
        graph.update_state(thread(run.id), state.model_dump(mode="json"), as_node=node)

    def _drive(self, run: StoredRun) -> Result:
        try:
            with _as_sage_errors():
                self.observer.began(run.id)
                result = self._run_graph(run, run.settings())
                run.save(result)
        except BaseException as error:
            _record_interruption(run, error)
            raise
        return result

    def _run_graph(self, run: StoredRun, settings: Settings) -> Result:
        sweep_abandoned()
        isolation = choose_isolation(settings.isolation)
        run.save(run.result().model_copy(update={"status": "running", "stop_reason": "", "isolation": isolation}))
        recorder = Recorder(run, self.observer, isolation)
        slot = partial(call_slot, run.database, self.shared.max_calls)
        with closing(Models(settings, self.config.home, self.config.cache, recorder, self.shared, slot)) as models:
            graph = _graph(run, Session(run, settings, self.config.cache, models, recorder).services)
            config = thread(run.id)
            snapshot = graph.get_state(config)
            if not snapshot.interrupts:
                start = None if snapshot.created_at else run.start().model_dump(mode="json")
                graph.invoke(start, config, durability="sync")
            while (snapshot := graph.get_state(config)).interrupts:
                state = RunState.model_validate(snapshot.values)
                state.status, state.stop_reason = "waiting", "awaiting_review"
                run.save(waiting := result_of(state, run.id, isolation))
                if (decision := self.reviewer(state)) is None:
                    return waiting
                graph.invoke(Command(resume=checked_decision(decision, state)), config, durability="sync")
        result = result_of(RunState.model_validate(snapshot.values), run.id, isolation)
        return result.model_copy(update=run.usage().model_dump())


def _graph(run: StoredRun, provide: Provide = served_services) -> Graph:
    return build(provide).compile(Saver(run.database, run.blobs))


def checked_decision(decision: Decision, state: RunState) -> dict[str, Any]:
    """LangGraph keeps a resume value even when the node then rejects it, so it is checked first."""
    try:
        if decision.plan is not None:
            validated(decision.plan, state.spec)
    except ValueError as error:
        raise InputError(f"The edited plan cannot be used: {error}.") from error
    try:
        edited_suite(state.suite, decision.tests or {})
    except ValueError as error:
        raise InputError(f"The edited tests cannot be used: {error}.") from error
    return decision.model_dump(mode="json")


@contextmanager
def _as_sage_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnavailableError(f"{error.filename or 'A file'} cannot be written: {error.strerror or error}.") from error


def _record_interruption(run: StoredRun, error: BaseException) -> None:
    """The error carries the run's result out with it, to say what can be resumed."""
    result = Result(run_id=run.id)
    with suppress(StoreError):
        result = run.result().model_copy(update=run.usage().model_dump())
    if result.status != "waiting":
        result.status = "interrupted"
        result.stop_reason = "interrupted" if isinstance(error, KeyboardInterrupt) else "unavailable"
    vars(error)["result"] = result
    # On a full disk this fails too. The free lock then shows that the run is not running.
    with suppress(StoreError):
        run.save(result)
        run.save(Activity(error=str(error) if isinstance(error, SageError) else ""))
