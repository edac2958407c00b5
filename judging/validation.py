"""Everything that is done with one project: run it, test it, and set it beside the attempts before it."""

from ..state.attempt import Attempt, Repair
from ..state.history import History
from ..state.paths import function_of
from ..state.project import Environment
from ..workspace.files import ProjectFiles
from .acceptance import with_acceptance
from .blame import acquitted
from .disputes import graded
from .documented_commands import with_readme_tried
from .examples import checks_of, run_readme
from .existing_data import on_existing_data
from .hazards import hazards_in
from .latent import with_latent_faults
from .monitor import Monitor
from .network import run_with_the_network
from .older_world import against_the_older_world
from .pictures import with_pictures
from .ranking import lost_checks
from .reach import reach_after
from .references import departure_from_reference
from .strength import trying_nothing, weighed


def validate(
    files: ProjectFiles, environment: Environment, repair: Repair | None, history: History, monitor: Monitor
) -> Attempt:
    spec = monitor.spec
    if monitor.executor.settings.allow_network:
        attempt = run_with_the_network(files, environment, monitor)
    else:
        attempt = monitor.first_run(files, environment)
    attempt = attempt.model_copy(update={"repair": repair})
    is_original = spec.job.changes_behaviour and attempt.number == 1
    if is_original and spec.adds_tests and attempt.tests is None and not environment.error:
        attempt = attempt.model_copy(update={"tests_apart": monitor.online().tests_alone(files, environment)})
    if attempt.stage == "finished" and not is_original:
        attempt = with_latent_faults(tested(attempt, files, monitor), files, spec)
        attempt = _as_its_owner_uses_it(attempt, files, monitor)
        if spec.policy.finds_hazards:
            attempt = attempt.model_copy(update={"hazards": hazards_in(files)})
    attempt = graded(attempt, spec, history)
    if repair is None:
        return attempt
    base = history.attempt(repair.base)
    update: dict[str, object] = {"reach": reach_after(base, attempt, files.of(base.project), files)}
    # A change's first try is all there is to build on, and what it breaks may be what the request contradicts.
    is_first_try = (spec.job.changes_behaviour or spec.job.original_must_work) and base.number == 1
    if spec.policy.keeps_best and not (repair.redraft or repair.origin == "user" or is_first_try):
        unsure = [check.name for check in base.checks if check.criterion.disputable and not spec.tester.is_believed]
        update["lost"] = lost_checks(base, attempt, {*spec.suite.updated, *map(function_of, unsure)})
    attempt = attempt.model_copy(update=update)
    if spec.job.only_repairs and spec.job.changes_behaviour:  # what an older release printed still has the bug in it
        return attempt
    attempt = acquitted(departure_from_reference(attempt, history, files.bodies.get), files, history, monitor)
    return against_the_older_world(attempt, files, history, monitor)


def _as_its_owner_uses_it(attempt: Attempt, files: ProjectFiles, monitor: Monitor) -> Attempt:
    """By its README's examples, with an eye on what it draws, and on the data that they have."""
    spec = monitor.spec
    if not (spec.policy.looks_past_the_exit_code and attempt.execution):
        return attempt
    if not spec.job.writes_behaviour:
        has_another_standard = spec.options.command or spec.job.excuses_old_failures
        return attempt if has_another_standard else with_readme_tried(attempt, files, monitor)
    runs = [attempt.execution]
    if spec.manual.examples and (session := run_readme(attempt, files, monitor, "on")):
        attempt = attempt.model_copy(update={"checks": [*attempt.checks, *checks_of(session, files, spec)]})
        runs.append(session.execution)
    attempt = with_pictures(attempt, runs, files, monitor)
    return on_existing_data(attempt, files, monitor) if spec.job.changes_behaviour else attempt


def tested(attempt: Attempt, files: ProjectFiles, monitor: Monitor) -> Attempt:
    """With the acceptance tests' outcomes, and what each check that passed shows."""
    with trying_nothing(attempt, files, monitor):
        attempt = with_acceptance(attempt, files, monitor.spec, monitor.executor)
    return weighed(attempt, files, monitor)
