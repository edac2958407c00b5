"""The job for one task and sample: every arm's run, graded and recorded."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from ..nodes.review import Decision
from ..runs.exports import delivered_files
from ..runs.requests import RunRequest
from ..runs.resuming import under_options
from ..runs.runner import Runner
from ..sandbox.scratch import scratch_folder
from ..state.errors import UnavailableError
from ..state.options import Options, Settings
from ..state.run import Delivery, RunState
from ..store.runs import StoredRun
from ..workspace.delivery import tree_of, write_files
from .arms import ADAPTIVE, RESAMPLE, drafting_options, options_for
from .grader import Grade, grade
from .ledger import Ledger
from .membership import DRAFT, draw_label, run_id_for
from .records import REFERENCE, VERSION_ARMS, Setup, Trial
from .releases import Release
from .task import Task
from .versions import hint_for_the_planner, planning_options, with_draft, with_fitted_plan

_RESAMPLING_TEMPERATURE = 0.8
_PLAN_STEP, _DRAFT_STEP = 1, 2


@dataclass(frozen=True)
class Sample:
    """Its runs have ids that follow from what they are, so that a second worker finds the first one's."""

    setup: Setup
    task: Task | Release
    number: int
    settings: Settings

    @property
    def arms(self) -> list[str]:
        return self.setup.arms_of(self.task.label)

    def __call__(self, runner: Runner) -> None:
        ledger, arms = Ledger(runner.store.database), _Arms(self, runner)
        for arm in self.arms:
            recorded = self.recorded(ledger)
            if arm not in recorded:
                trial = arms.resampled(recorded[ADAPTIVE]) if arm == RESAMPLE else arms.trial(arm, arms.run(arm))
                ledger.record(self.setup.name, trial)

    def recorded(self, ledger: Ledger) -> dict[str, Trial]:
        return ledger.trials_of(self.setup.name, self.task.name, self.number)


@dataclass
class _Arms:
    sample: Sample
    runner: Runner
    grades: dict[str, Grade] = field(default_factory=dict)
    """By delivered content, so that arms which deliver the same files cannot differ by chance."""

    def run(self, arm: str) -> StoredRun:
        options = options_for(arm, self.sample.setup)
        if self.sample.setup.suite == "verdicts":
            return self._finished(arm, partial(self._store_version, arm, options))
        if self.sample.setup.suite != "build":
            return self._finished(arm, partial(self._store_repair, options))
        return self._forked(arm, options, _DRAFT_STEP, self.sample.settings)

    def resampled(self, adaptive: Trial) -> Trial:
        """New drafts of the plan, with no repair, until one is verified or adaptive's tokens are spent."""
        settings, options = self.sample.settings, options_for(RESAMPLE, self.sample.setup)
        hot = settings.model_copy(update={"temperature": settings.temperature or _RESAMPLING_TEMPERATURE})
        trial = self.trial(RESAMPLE, self.run(RESAMPLE))
        while not trial.verified and trial.iterations and trial.tokens < adaptive.tokens:
            run = self._forked(draw_label(trial.iterations + 1), options, _PLAN_STEP, hot)
            draw, plan = self.trial(RESAMPLE, run), run.state(_PLAN_STEP)
            if draw.model_calls == plan.usage.model_calls:  # --max-tokens allows no draft at all
                break
            # Both include the cost of the plan, which was paid once.
            totals = {name: getattr(trial, name) + getattr(draw, name) - once for name, once in _cost(plan).items()}
            totals["attempts"] = (trial.attempts or 0) + (draw.attempts or 0)
            kept = {"iterations": trial.iterations + 1, "first_draft_passed": trial.first_draft_passed}
            trial = (draw if draw.iterations else trial).model_copy(update=totals | kept)
        return trial

    def trial(self, arm: str, run: StoredRun) -> Trial:
        state, task = run.state(), self.sample.task
        graded = self._grade(state, run)
        first = Delivery(attempt=1, verified=False) if state.attempts else None
        return Trial(
            task=task.name,
            sample=self.sample.number,
            arm=arm,
            run_id=run.id,
            verified=state.status == "verified",
            passed=graded.passed,
            first_draft_passed=self._grade(state.model_copy(update={"delivery": first}), run).passed,
            reason=graded.reason,
            stop_reason=state.stop_reason,
            iterations=state.iterations,
            pins=state.pins,
            tests_passed=graded.tests_passed,
            tests_wanted=task.own_time.passed if isinstance(task, Release) else None,
            assurance=state.assurance,
            attempts=sum(not attempt.confirmation for attempt in state.attempts),
            **_cost(state),
        )

    def _grade(self, state: RunState, run: StoredRun) -> Grade:
        if state.delivery is None:
            return Grade(passed=False, reason="no project was written")
        # Acceptance tests, the README's list of checks and its digest differ between arms that deliver one program.
        program_alone = state.delivery.model_copy(
            update={"tests": {}, "shown": None, "usage": [], "records_digests": False, "manual": None, "examples": []}
        )
        files = dict(delivered_files(state.model_copy(update={"delivery": program_alone}), run.blobs))
        key = repr(sorted(tree_of(files).items()))
        if key not in self.grades:
            self.grades[key] = grade(self.sample.task, files, self.sample.settings, self.runner.config.cache)
        return self.grades[key]

    def _forked(self, label: str, options: Options, step: int, settings: Settings) -> StoredRun:
        assert isinstance(self.sample.task, Task)
        drafting = drafting_options(self.sample.setup)
        request = RunRequest("run", self.sample.task.goal, drafting, settings, delivers=False)
        draft = self._finished(DRAFT, partial(self.runner.enqueue, request=request))
        if draft.state().awaits_draft:
            return draft

        def branch(run: StoredRun) -> None:
            state = under_options(options, draft.state(step), draft.blobs)
            self.runner.enqueue_fork(run, draft, state, settings)

        return self._finished(label, branch, settings)

    def _store_version(self, arm: str, options: Options, run: StoredRun) -> None:
        """A slip is forked from the reference before any code has run, so all versions meet the same first tests."""
        task = self.sample.task
        assert isinstance(task, Task)
        if arm == REFERENCE:
            parent = self._planned(task, options)
            planned = [step.state for step in parent.steps() if step.state.node == "planner"]
            state = with_fitted_plan(planned[-1], task, options)
        else:
            parent = self.run(REFERENCE)
            unrun = [step.state for step in parent.steps() if not step.state.attempts]
            state = [one for one in unrun if one.node == "tester"][-1]
        state = with_draft(state, task.versions[VERSION_ARMS.index(arm)], parent.blobs)
        self.runner.enqueue_fork(run, parent, state, self.sample.settings)

    def _planned(self, task: Task, options: Options) -> StoredRun:
        """A run that ends at the review of its plan. One that stops sooner judged nothing, and is tried again."""
        hints, settings = [hint_for_the_planner(task)], self.sample.settings
        request = RunRequest("run", task.goal, planning_options(task, options), settings, hints=hints, delivers=False)
        rejecting = replace(self, runner=replace(self.runner, reviewer=lambda state: Decision(action="reject")))
        run = rejecting._finished(DRAFT, partial(self.runner.enqueue, request=request))
        if (result := run.result()).stop_reason != "plan_rejected":
            with run.locked(self.runner.patience):
                self.runner.store.erase(run)
            reasons = " ".join([*result.warnings, *result.unmet])
            raise UnavailableError(f"It stopped at the plan, with {result.stop_reason}: {reasons}")
        return run

    def _store_repair(self, options: Options, run: StoredRun) -> None:
        task = self.sample.task
        told = options.model_copy(update=_told_of(task))
        with scratch_folder() as scratch:
            write_files(task.project, {}, scratch / task.name)
            self.runner.enqueue(run, RunRequest("fix", "", told, self.sample.settings, scratch / task.name))

    def _finished(self, label: str, store: Callable[[StoredRun], None], settings: Settings | None = None) -> StoredRun:
        sample = self.sample
        run = self.runner.store.new_run(run_id_for(sample.setup.name, sample.task.label, sample.number, label))
        if not run.exists():
            store(run)
        self.runner.finish(run, settings or sample.settings)
        return run


def _told_of(task: Task | Release) -> dict[str, object]:
    if isinstance(task, Release):
        return {"command": task.command, "migrate_tests": True}
    # The grader runs every case as a script, with nobody at the keyboard.
    return {"kind": "script", "expect_output": task.told_output, "expect_files": task.told_files}


def _cost(state: RunState) -> dict[str, float]:
    return {**state.usage.model_dump(include=set(Trial.model_fields)), "seconds": state.seconds}
