"""Starting, resuming and forking runs: the one entry for the command line, the app and the Python API."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from ..authoring.plans import edited_plan
from ..authoring.tester import edited_suite
from ..config import Config
from ..graph.session import Session
from ..graph.steps import Provide
from ..graph.wiring import walk
from ..llm.models import Models
from ..llm.sharing import Shared
from ..nodes.review import Decision
from ..sandbox.environments import Environments
from ..sandbox.isolation import choose_isolation
from ..sandbox.scratch import sweep_abandoned
from ..state.errors import InputError, SageError, UnavailableError
from ..state.observer import Observer
from ..state.options import Settings
from ..state.replies import question_and_guess
from ..state.run import Result, RunState
from ..state.text import shorten, storable, without_secrets
from ..store.database import StoreError
from ..store.runs import Activity, StoredRun
from ..store.store import Store
from .activity import Recorder, result_of
from .call_slots import call_slot
from .choices import Choices
from .git_branch import put_on_branch, with_branch_base
from .masked import MaskedRun
from .past_expectations import remembered_for
from .requests import RunRequest, check_lock, checked_settings, keys_in_use, take_in, with_output_folder
from .resuming import new_settings, outdates_a_verdict, resumed, without_the_models_repair

Reviewer = Callable[[RunState], Decision | None]
"""Decides on a plan. None leaves the run waiting."""
Asker = Callable[[RunState], list[str] | None]
"""Answers each of the plan's questions, or none if nobody is there. None leaves the run waiting."""


@dataclass
class Runner:
    config: Config
    store: Store
    observer: Observer = field(default_factory=Observer)
    reviewer: Reviewer = lambda state: None
    asker: Asker = lambda state: []
    shared: Shared = field(default_factory=Shared)
    patience: float = 1
    """Seconds to wait for another process to let go of a run."""

    def start(self, request: RunRequest, run_id: str | None = None) -> Result:
        if request.job.inherits_expectations and request.source:
            request = replace(request, earlier=[*request.earlier, *remembered_for(request.source, self.store)])
        run = self.store.new_run(run_id)
        with run.locked(), _as_sage_errors():
            try:
                state, settings = take_in(request, run.blobs)
                environments = Environments.open(self.config.cache, settings, self.observer)
                check_lock(state, run.blobs, environments)
            except (SageError, KeyboardInterrupt):
                self.store.erase(run)
                raise
            run.create(state, settings, result_of(state, run, environments.isolation))
            return self._drive(run)

    def enqueue(self, run: StoredRun, request: RunRequest) -> None:
        """Store a request, unless it is stored already, for `finish` to run here or on another machine."""
        if run.exists():
            return
        with run.locked(self.patience), _as_sage_errors():
            state, settings = take_in(request, run.blobs)
            run.create(state, settings, result_of(state, run, "none"))

    def finish(self, run: StoredRun, settings: Settings) -> Result:
        """Safe to repeat. Today's endpoint and limits apply, since a wrong one may be why the run stopped."""
        with run.locked(self.patience), _as_sage_errors():
            if (result := run.result()).status in ("verified", "failed"):
                return result
            stored = run.settings()
            own = {"source_dir": stored.source_dir, "sourcing": stored.sourcing}
            run.save(settings.model_copy(update=own | {"python": settings.python or stored.python}))
            return self._drive(run)

    def resume(self, run: StoredRun, choices: Choices) -> Result:
        """A finished run goes on only if `choices` gives it something new to do."""
        with run.locked(), _as_sage_errors():
            result = run.result()
            if result.status == "verified" and not outdates_a_verdict(choices):
                return _left_as_it_is(result, choices)
            if result.status == "failed" and not choices:
                return result
            if result.status == "verified" and run.settings().apply:
                raise InputError(f"Run {run.id} has changed {result.output_dir} already; start a new run on it.")
            if result.branch and "apply" not in choices.settings and "branch" not in choices.settings:
                raise InputError(f"Run {run.id} is on the branch {result.branch} already; give a new --branch.")
            settings = new_settings(choices, run.settings(), self.config)
            if choices:
                settings = self._apply(run, choices, settings)
            run.save(settings)
            return self._drive(run)

    def fork(self, parent: StoredRun, step: int, choices: Choices, output_dir: str | None = None) -> Result:
        """The new run has a copy of the history up to `step`, and the parent stays as it was."""
        state = parent.state(step)
        _check_forkable(parent, state)
        if choices.hint or choices.model:
            state = without_the_models_repair(state)
        budgets = parent.state().options.model_dump(include={"max_iterations", "max_tokens", "use_model"})
        options = state.options.model_copy(update=budgets | {"review": False})
        state = state.model_copy(
            update={"options": options, "output_dir": "", "delivered_tree": None, "may_ask": False}
        )
        settings = new_settings(
            choices, parent.settings().model_copy(update={"apply": False, "branch": None}), self.config
        )
        settings, run = settings.model_copy(update={"output_dir": output_dir}), self.store.new_run()
        with run.locked(), _as_sage_errors():
            try:
                self.store.share_files(parent, run)
                state, settings = resumed(choices, state, parent.state(0), settings, run.blobs)
                settings = with_output_folder(self._checked(settings, state), state)
                settings = with_branch_base(settings, state, run.blobs) if settings.branch else settings
            except SageError:
                self.store.erase(run)
                raise
            self._copy(parent, step, run, state, settings)
            return self._drive(run)

    def enqueue_fork(self, run: StoredRun, parent: StoredRun, state: RunState, settings: Settings) -> None:
        """Store a fork that goes on from `state`, one of the parent's, for `finish` to run."""
        with run.locked(self.patience), _as_sage_errors():
            if not run.exists():
                self.store.erase(run)  # a worker may have died half-way through the copy
                self.store.share_files(parent, run)
                self._copy(parent, state.step, run, state, settings)

    def _copy(self, parent: StoredRun, step: int, run: StoredRun, state: RunState, settings: Settings) -> None:
        from .driving import go_on_from

        for call in parent.calls():
            if call.step <= step:
                run.record_call(call)
        run.copy_history(parent, step)
        go_on_from(state, run)
        run.create(state, settings, result_of(state, run, parent.result().isolation), f"{parent.id}:{step}")

    def _apply(self, run: StoredRun, choices: Choices, settings: Settings) -> Settings:
        from .driving import go_on_from, latest_state

        request = run.state(0) if run.steps() else run.start()
        state = latest_state(run) or request
        after, settings = resumed(choices, state, request, settings, run.blobs)
        self._checked(settings.model_copy(update={"pass_env": choices.settings.get("pass_env", [])}), after)
        if "branch" in choices.settings:
            settings = with_branch_base(settings, after, run.blobs)
        if after.step > state.step and state.step >= len(run.steps()):  # or the history would lack that step
            go_on_from(state, run)
        go_on_from(after, run)
        return settings

    def _checked(self, settings: Settings, state: RunState) -> Settings:
        """A Python that does not exist is refused before it is stored."""
        Environments.open(self.config.cache, checked_settings(settings, state), self.observer)
        return settings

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
        models = Models(settings, self.config.home, self.config.cache, recorder, self.shared, slot)

        def ask(waiting: RunState) -> dict[str, Any] | None:
            run.save(result_of(waiting, run, isolation))
            return self._users_reply(waiting, settings)

        with closing(models):
            provide = Session(run, settings, self.config.cache, models, recorder).services
            state = run.state()
            if state.job.delivers or state.options.use_model:
                from .driving import drive

                state = drive(run, provide, ask)
            else:
                state = _walked(run, state, provide)
        if state.status == "waiting":
            return result_of(state, run, isolation)
        state.warnings = state.warned(*_about_unread_hints(state, run))
        result = put_on_branch(result_of(state, run, isolation), state, settings, run.blobs)
        return result.model_copy(update=run.usage().model_dump())

    def _users_reply(self, state: RunState, settings: Settings) -> dict[str, Any] | None:
        if not (state.plan and state.awaits_answers):
            decision = self.reviewer(state)
            return checked_decision(decision, state) if decision else None
        if (answers := self.asker(state)) is None:
            return None
        guesses = (question_and_guess(text)[1] for text in state.plan.questions)
        own = [
            "" if answer.strip() == guess else answer.strip() for answer, guess in zip(answers, guesses, strict=False)
        ]
        return {"answers": [without_secrets(storable(answer), keys_in_use(settings)) for answer in own]}


def _walked(run: StoredRun, state: RunState, provide: Provide) -> RunState:
    """Judging with no model never pauses or branches, and would spend most of its time on importing LangGraph."""
    if state.step == 0:
        run.add_step(state)
    for after in walk(state, provide):
        run.add_step(state := after)
    return state


def _check_forkable(parent: StoredRun, state: RunState) -> None:
    """A fork has the parent's latest sandbox, where a test that was excused for failing at first may pass."""
    if not (state.job.excuses_old_failures and state.attempts):
        return
    later = (step.state for step in parent.steps()[state.step + 1 :])
    if restarts := [step.step for step in later if step.by_user and not step.node]:
        raise InputError(f"It started again with other options at step {restarts[-1]}; fork from there or later.")


def _left_as_it_is(result: Result, choices: Choices) -> Result:
    unused = "It is verified already, so those options changed nothing. `sage fork` goes on from an earlier step."
    return result.model_copy(update={"warnings": [*result.warnings, unused]}) if choices else result


def _about_unread_hints(state: RunState, run: StoredRun) -> list[str]:
    if not state.hints:
        return []
    prompts = [message.content for call in run.calls() for message in call.messages]
    hints = MaskedRun(run, state).mask.hide(state.hints)
    unread = [hint for hint in hints if not any(hint.strip() in prompt for prompt in prompts)]
    return [f"No model was asked after your hint, so it was never read: {shorten(hint, 200)}" for hint in unread]


def checked_decision(decision: Decision, state: RunState) -> dict[str, Any]:
    """LangGraph keeps a resume value even when the node then rejects it, so it is checked first."""
    try:
        if decision.plan is not None:
            edited_plan(decision.plan, state.spec)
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
