"""`sage audit`: attempt 1 is an earlier commit, and attempt 2 the work tree. Nothing is repaired or written."""

from dataclasses import replace

from ..authoring.briefs import task_sections
from ..dependencies.locks.updating import stale_locks
from ..diagnosis.audit_findings import Findings
from ..judging.auditing import Auditor, only_modules
from ..judging.challenging import Trial
from ..judging.confirmation import unexecuted_changes
from ..judging.disputes import graded
from ..judging.layout import folder_for_tests
from ..judging.new_dependencies import new_dependencies
from ..llm.prompt import Prompt
from ..llm.request import ModelRequest
from ..services import Services
from ..source.quotes import clauses_of, has_words
from ..state.attempt import Attempt, Repair
from ..state.audit import GivenChange
from ..state.options import Options
from ..state.paths import is_test_module
from ..state.policy import Mechanism
from ..state.project import Project
from ..state.replies import Claim, FeedbackResult, Plan, PlannedFile
from ..state.run import Delivery, RunState, Update
from ..state.suite import Suite
from ..workspace.files import ProjectFiles, diff
from ..workspace.handover import with_tests
from .job import AfterBaseline, Job

_FOR_REPAIRS: list[Mechanism] = ["rules", "lessons", "older-releases"]
_LEAST_SECONDS_FOR_MUTANTS = 20


class Audit(Job):
    change_is_given = True
    only_repairs = False
    changes_behaviour = True
    plans_first_try = True
    excuses_old_failures = True
    confirms = False
    delivers = False
    heading = "Requested change"

    def options(self, asked: Options) -> Options:
        return asked.model_copy(update={"max_iterations": 1, "without": [*asked.without, *_FOR_REPAIRS]})

    def as_given(self, state: RunState) -> Project:
        return _change(state).work

    def after_baseline(self, state: RunState) -> AfterBaseline:
        return "planner" if state.spec.clauses else "coder"

    def plan(self, state: RunState, services: Services) -> Update:
        """It lists the change's new tests, only so that the tester's files get other names."""
        request = ModelRequest("planner", Prompt("claim", tuple(task_sections(state.spec))))
        claim, base = services.caller.ask_for(Claim, request), services.files(state.project)
        plan = Plan(
            files=[PlannedFile(path=path) for path in _change(state).work.replaced if is_test_module(path)],
            kind=state.kind,
            clauses=clauses_of(state.goal, claim.clauses),
            keeps_behaviour=claim.keeps_behaviour if has_words(state.goal, claim.keeps_behaviour) else "",
        )
        return {"plan": plan, "suite": Suite(pending=state.spec.has_tester, folder=folder_for_tests(base))}

    def first_try(self, state: RunState, services: Services) -> Update:
        kept = {name: getattr(state.project, name) for name in ("entry_point", "dropped", "extras")}
        files = services.files(_change(state).work.model_copy(update=kept))
        repair = Repair(origin="user", base=1, result=FeedbackResult(root_cause="The change in the work tree."))
        return {"project": self.dependencies(files, state.spec).settled(), "repair": repair, "iterations": 1}

    def examined(self, attempt: Attempt, state: RunState, services: Services) -> Attempt:
        if attempt.number == 1 or attempt.execution is None:
            return attempt
        files, monitor = services.files(attempt.project), services.monitor(state)
        if attempt.stage == "finished":
            attempt = Auditor(attempt, files, monitor).examined()
        checks = [*attempt.checks, *new_dependencies(attempt, files, monitor)]
        to_review = "in the work tree" if state.options.use_model else ""
        return graded(
            attempt.model_copy(update={"checks": checks, "edit_digest": to_review}), state.spec, state.history
        )

    def trial(self, best: Attempt, state: RunState, services: Services) -> Trial:
        trial = super().trial(best, state, services)
        seconds = max(_LEAST_SECONDS_FOR_MUTANTS, 2 * best.execution.seconds if best.execution else 0)
        return replace(trial, likeliest=_with_its_own_tests(best, state, services), seconds=seconds)

    def chosen(self, state: RunState, services: Services) -> RunState:
        if len(state.attempts) < 2:
            return state
        attempt, files, monitor = state.latest, services.files(state.latest.project), services.monitor(state)
        delivery = Delivery(attempt=attempt.number, verified=attempt.passed)
        if attempt.passed:
            own = _with_its_own_tests(attempt, state, services)
            is_covered = own is not None and not unexecuted_changes(attempt, own, monitor, {})
            missed = {} if is_covered else unexecuted_changes(attempt, files, monitor, {})
            delivery = delivery.model_copy(update={"unexecuted": missed} | self._on_its_locks(state, services))
        reason = "verified" if attempt.passed else "check_failed"
        return state.model_copy(update={"delivery": delivery, "stop_reason": reason})

    def _on_its_locks(self, state: RunState, services: Services) -> dict[str, list[str]]:
        """Only for what the change has put out of date."""

        def refusals(attempt: Attempt) -> list[str]:
            dependencies = self.dependencies(services.files(attempt.project), state.spec)
            return stale_locks(dependencies, attempt.environment, services.executor.environments).refusals

        now = refusals(state.latest)
        return {"install_refusals": now if now and not refusals(state.attempt(1)) else []}

    def reported(self, delivery: Delivery, state: RunState, services: Services) -> Update:
        """Its diff is only the tests that SAGE wrote."""
        attempt, base = state.attempt(delivery.attempt), services.files(state.attempt(1).project)
        files = services.files(attempt.project)
        findings = Findings(attempt, files, base, state.spec, _change(state).commit, services.run_id).all()
        tested = with_tests(files, delivery.tests)
        update: Update = {
            "findings": findings,
            "diff": diff(files, tested),
            "changed_files": tested.changed_from(files),
        }
        return update | ({"unmet": list(map(str, findings))} if findings else {})


def _change(state: RunState) -> GivenChange:
    assert state.given_change is not None
    return state.given_change


def _with_its_own_tests(attempt: Attempt, state: RunState, services: Services) -> ProjectFiles | None:
    """The project with only the modules of tests that the change touched, which settle most questions sooner."""
    files = services.files(attempt.project)
    touched = list(filter(is_test_module, attempt.project.replaced))
    narrowed = only_modules(files, touched)
    return narrowed if touched and narrowed.project != files.project else None


JOB = Audit()
