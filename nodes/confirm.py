"""Pick the best attempt, and run exactly those files again with no instrumentation."""

from dataclasses import replace

from ..authoring.criteria import criteria_for
from ..dependencies.locks.installing import environment_for
from ..dependencies.locks.tool import departures
from ..dependencies.locks.updating import LockUpdate
from ..dependencies.needs import dependencies_of
from ..diagnosis.shortfalls import shortfalls
from ..judging.assurance import undecided
from ..judging.confirmation import run_again, unexecuted_changes, with_results
from ..judging.disputes import graded
from ..judging.outputs import outdated_output, outputs_of, without
from ..judging.python2 import shifted_lines, shifts_unnoticed
from ..judging.ranking import current
from ..services import Services
from ..state.attempt import Attempt
from ..state.progress import Progress
from ..state.project import Project
from ..state.run import Delivery, RunState, Update
from ..state.text import shorten
from ..workspace.files import ProjectFiles


def confirm(state: RunState, services: Services) -> Update:
    if state.kept and (state.awaits_draft or not current(state.attempts, state.options).passed):
        return _back_to(state.kept, state, services)
    if state.awaits_draft:
        return {}
    if not state.job.confirms:
        return {"delivery": Delivery(attempt=state.latest.number, verified=state.latest.passed)}
    return _of_the_best(state, services)


def _of_the_best(state: RunState, services: Services) -> Update:
    best, monitor = current(state.attempts, state.options), services.monitor(state)
    files = services.files(best.project)
    if state.job.is_in_vain(best, state):
        delivery = Delivery(attempt=1, verified=False, criteria=state.criteria)
        return {"delivery": delivery, "stop_reason": state.stop_reason or "no_repair_found"}
    if not best.passed:
        delivery = Delivery(attempt=best.number, verified=False, criteria=state.criteria)
        if state.job.from_scratch or best.number > 1:
            outdated = outdated_output(files, monitor)
            outputs = outputs_of(best, without(files, outdated), state.spec)
            delivery = delivery.model_copy(update={"outputs": outputs, "outdated": outdated})
        delivery = _with_lock(delivery, _locks(best, files, state, services))
        return {"delivery": delivery, "stop_reason": state.stop_reason or "max_iterations"}
    locks = _locks(best, state.job.with_final_bounds(best, state, services), state, services)
    as_delivered, delivered, faults = _as_its_owner_installs(best, files, locks, state, services)
    again = run_again(as_delivered, delivered, monitor)
    if not again.clean.passed:
        same = {"repair": best.repair, "project": best.project, "edit_digest": best.edit_digest}
        failed = again.clean.model_copy(update={"confirmation": True, **same})
        return {"attempts": [*state.attempts, failed], "delivery": None}
    if again.failed_tests:
        flaky = graded(with_results(best, again.failed_tests), state.spec, state.history)
        return {"attempts": [flaky if one is best else one for one in state.attempts], "delivery": None}
    delivery = _with_lock(again.delivery, replace(locks, refusals=[*locks.refusals, *faults]))
    shifted = shifted_lines(best, files, state.spec, state.history)
    found = {
        "unexecuted": unexecuted_changes(best, files, monitor, shifted),
        "shifts_unnoticed": shifts_unnoticed(again.clean, files, shifted, monitor),
        "varies": _output(best) != _output(again.clean),
    }
    delivery = delivery.model_copy(update=found)
    if state.spec.later_parts:
        return _on_to_the_next_part(best, delivery, state) | {"warnings": state.warned(*again.warnings)}
    state = state.model_copy(update={"delivery": delivery, "warnings": state.warned(*again.warnings)})
    update = {"delivery": delivery, "warnings": state.warnings} | state.job.confirmed(best, state, services)
    if delivery.lock and update.get("stop_reason") == "already_works":
        update["stop_reason"] = "verified"
    return update


def _on_to_the_next_part(best: Attempt, delivery: Delivery, state: RunState) -> Update:
    assert state.plan is not None
    suite = state.suite.model_copy(update={"pending": state.spec.has_tester, "had_second_round": False})
    unreviewed = [ruling for ruling in undecided(best, state.suite, state.history) if ruling.about == "repair"]
    gaps = [f"A model's edit in part {state.part + 1} was not reviewed, so read it. {one.reason}" for one in unreviewed]
    return dict(Progress(part=state.part + 1, project=best.project, suite=suite)) | {
        "kept": state.progress.model_copy(update={"project": best.project}),
        "kept_delivery": delivery,
        "criteria": criteria_for(state.plan, state.goal, state.options, state.protected),
        "unchecked": [*state.unchecked, *gaps],
        "stop_reason": "",
    }


def _back_to(kept: Progress, state: RunState, services: Services) -> Update:
    assert state.kept_delivery is not None
    reasons = state.unmet
    if state.attempts:
        best = current(state.attempts, state.options)
        reasons = [*reasons, *shortfalls(best, services.files(best.project), state.spec, state.history)]
    return dict(kept) | {
        "unfinished": state.progress,
        "delivery": state.kept_delivery.model_copy(update={"next_part_failed": reasons}),
        "stop_reason": state.stop_reason or "max_iterations",
    }


def _output(attempt: Attempt) -> object:
    return attempt.execution and attempt.execution.stdout, attempt.written


def _locks(attempt: Attempt, final: ProjectFiles, state: RunState, services: Services) -> LockUpdate:
    """With the dependency files of `final`, where those differ from the attempt's."""
    update = services.monitor(state).locks_for(final, attempt.environment)
    bounds = {path: final.text(path) for path in final.changed_from(services.files(attempt.project)) if path in final}
    return replace(update, texts=bounds | update.texts)


def _as_its_owner_installs(
    best: Attempt, files: ProjectFiles, locks: LockUpdate, state: RunState, services: Services
) -> tuple[Attempt, ProjectFiles, list[str]]:
    """The attempt in the environment that the delivered files alone give, those files, and any fault of theirs."""
    if state.job.from_scratch or locks.refusals or locks.to_do:
        return best, files, []
    delivered = files.with_text(locks.texts)
    on_disk = delivered.project.model_dump(include={"base", "files", "deleted", "entry_point", "dropped", "extras"})
    dependencies = dependencies_of(files.of(Project(**on_disk)), state.spec)
    dependencies = dependencies_of(files.of(dependencies.settled()), state.spec)
    if dependencies.lock and (others := departures(dependencies.lock, best.environment)):
        return best, files, [f"{dependencies.lock.path} does not give what was verified: {', '.join(others[:5])}."]
    environment = environment_for(dependencies, services.executor.environments.on(best.environment.python))
    if environment.error:
        return best, files, [f"The delivered files do not install: {shorten(environment.error, 600)}"]
    return best.model_copy(update={"environment": environment}), delivered, []


def _with_lock(delivery: Delivery, locks: LockUpdate) -> Delivery:
    found = {"lock": locks.texts, "lock_to_do": locks.to_do, "install_refusals": locks.refusals}
    return delivery.model_copy(update=found)
