"""Monitor: compile, run and test the project, and record an attempt."""

from dataclasses import replace
from functools import partial

from ..diagnosis.giving_settings import with_settings_that_serve
from ..judging.candidates import with_agreement
from ..judging.disputes import graded, with_review
from ..judging.unimported_packages import with_needed_extras, with_unimported_packages
from ..judging.validation import validate
from ..repair.suspicion import marked_for_review
from ..services import Services
from ..state.attempt import Attempt
from ..state.run import RunState, Update
from ..state.spec import Spec
from ..state.suite import Suite


def validator(state: RunState, services: Services) -> Update:
    services = services if state.attempts else state.job.services_for_the_original(state, services)
    files, monitor = services.files(state.project), services.monitor(state)
    run = partial(validate, repair=state.repair, history=state.history)
    run_with = partial(run, files, state.environment)
    attempt, stand_ins = with_settings_that_serve(files, monitor, lambda other: run_with(monitor=other))
    monitor = replace(monitor, spec=replace(monitor.spec, stand_ins=stand_ins))
    attempt = with_needed_extras(attempt, files, monitor, partial(run, monitor=monitor))
    attempt = with_unimported_packages(attempt, files, monitor, partial(run, monitor=monitor))
    given = {"stand_ins": stand_ins} if stand_ins.files else {}
    attempt = state.job.examined(attempt, state.model_copy(update=given), services)
    attempt = marked_for_review(attempt, files, state.history, monitor)
    attempt = with_review(attempt, state.suite, state.history)  # the same edit may have been reviewed before
    if _hint_describes_a_bug(attempt, state.spec):
        spec = replace(state.spec, goal="\n".join(state.hints))
        attempts = [graded(attempt, spec, state.history)]
        return {"attempts": attempts, "goal": spec.goal, "suite": Suite(pending=spec.has_tester), **given}
    attempts = [*state.attempts, attempt]
    if state.spec.most_drafts > 1:
        attempts = with_agreement(attempts)
    return {"attempts": attempts, "repair": None, "project": attempt.project, **given}


def _hint_describes_a_bug(attempt: Attempt, spec: Spec) -> bool:
    """A project that runs has no failure for the hint to be about."""
    may_repair = spec.job.takes_a_bug and spec.policy.finds_tests and spec.options.use_model
    return may_repair and bool(spec.hints) and attempt.number == 1 and attempt.passed
