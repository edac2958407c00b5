"""From a failed attempt to its diagnosis. What takes executions is done only for an attempt that may be built on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..dependencies.needs import dependencies_of
from ..dependencies.resolving import loosened_pins, named_in
from ..judging.monitor import Monitor
from ..judging.ranking import current, rank
from ..judging.suspects import suspect_libraries
from ..sandbox.environments import Environments, optional_dependencies
from ..state.attempt import Attempt
from ..state.diagnosis import Diagnosis, Reference
from ..state.history import History
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .api_evidence import told_of
from .evidence import evidence_for
from .failures import describe
from .inspection import api_changes
from .locked_releases import locked_behind, raised_pins
from .older_releases import search_older_releases
from .remedies import with_remedy

_TRIED_ON = ("rule", "lesson", "user")


def diagnose(
    attempt: Attempt, files: ProjectFiles, history: History, monitor: Monitor
) -> tuple[Diagnosis, Reference | None]:
    """With what older releases showed if they were searched."""
    spec = monitor.spec
    leader = current(history.attempts, spec.options)
    is_worth_work = not attempt.passed and (leader.number == attempt.number or attempt.origin in _TRIED_ON)
    # The further causes of an attempt that fell behind are never taken up.
    keeps_up = is_worth_work and not (attempt.rejected or attempt.lost) and rank(attempt) >= rank(leader)
    further = attempt.causes[1:] if keeps_up and spec.policy.tells_causes_apart and attempt.stage == "run" else []
    views = [attempt, *(attempt.focused(cause.key) for cause in further)]
    groups = [(view, _of_one_cause(view, files, monitor, is_worth_work)) for view in views]
    unexplained = [(view, found) for view, found in groups if is_worth_work and _is_unexplained(view, found)]
    searches = (search_older_releases(view, found.failure, files, history, monitor) for view, found in unexplained)
    reference = next(filter(None, searches), None)
    if reference:
        history = replace(history, references=[*history.references, reference])
    references, diagnoses = history.references_for(attempt), []
    for view, found in groups:
        changes = api_changes(view, files, history, monitor.executor) if keeps_up else []
        evidence = []
        if spec.policy.gathers_evidence:
            evidence = evidence_for(view, found.failure, files, references, spec.inputs, monitor.executor.environments)
            evidence += told_of(changes)
        diagnoses.append(found.model_copy(update={"changes": changes, "evidence": evidence}))
    return diagnoses[0].model_copy(update={"others": diagnoses[1:]}), reference


def with_observations(attempt: Attempt, files: ProjectFiles, monitor: Monitor) -> Attempt:
    """A check's verdict comes from a run without the probe. The second run has no network."""
    raised = attempt.crash.exception if attempt.crash and attempt.stage == "run" else ""
    if not raised or monitor.executor.has_network or (attempt.execution and attempt.execution.limit):
        return attempt
    again = monitor.run(files, attempt.environment, "on")
    is_alike = again.crash is not None and again.crash.exception == raised
    return attempt.model_copy(update={"execution": again.execution}) if is_alike else attempt


def needs_permission(diagnosis: Diagnosis, attempts: Sequence[Attempt], spec: Spec) -> bool:
    """Only the sandbox stops the best attempt. A hint sends such a failure to the model all the same."""
    is_current = current(attempts, spec.options).number == diagnosis.attempt
    return all(found.failure.remedy for found in diagnosis.each) and is_current and not spec.hints


def _of_one_cause(attempt: Attempt, files: ProjectFiles, monitor: Monitor, is_worth_work: bool) -> Diagnosis:
    """`attempt` is focused on that cause."""
    spec, executor = monitor.spec, monitor.executor
    failure, workable, behind, raised = describe(attempt, files), [], [], []
    if is_worth_work and spec.policy.has_rules:
        behind = locked_behind(attempt, dependencies_of(files, spec), executor.environments)
        if behind and attempt.environment.error:
            return Diagnosis(attempt=attempt.number, failure=failure, locked_behind=behind)
        workable = _workable_requirements(attempt, files, spec, executor.environments)
        raised = raised_pins(attempt, dependencies_of(files, spec), executor.environments)
    if is_worth_work and spec.policy.tells_causes_apart and not workable:
        failure = with_remedy(failure, attempt, files, spec, executor.settings)
    cause = attempt.causes[0].key if attempt.causes else ""
    return Diagnosis(
        attempt=attempt.number,
        failure=failure,
        workable=workable,
        locked_behind=behind,
        raised_pins=raised,
        cause=cause,
    )


def _is_unexplained(attempt: Attempt, diagnosis: Diagnosis) -> bool:
    has_untried_extra = diagnosis.workable and not attempt.environment.error
    return not diagnosis.failure.remedy and not has_untried_extra


def _workable_requirements(
    attempt: Attempt, files: ProjectFiles, spec: Spec, environments: Environments
) -> list[list[str]]:
    """Sets of requirements that are each worth trying."""
    if not attempt.environment.error:
        return [[name] for name in _wanted_extras(attempt, environments)]
    declared = dependencies_of(files, spec).declared
    # A generated project's pins are the goal's own.
    if spec.job.from_scratch or declared.unreadable or attempt.environment.refused:
        return []
    return loosened_pins(attempt.project.requirements, declared.constraints, attempt.environment.error, environments)


def _wanted_extras(attempt: Attempt, environments: Environments) -> list[str]:
    """Packages that the error names, that are absent, and that a library on the stack lists as optional."""
    if attempt.crash is None or not attempt.environment.pins:
        return []
    said = attempt.crash.in_full
    if not re.search("install|requir|missing|not found|available|Import|needs", said, re.IGNORECASE):
        return []
    libraries = suspect_libraries(attempt, environments.providers(attempt.environment))
    optional = optional_dependencies(environments.provide(attempt.environment), libraries)
    return named_in(said, sorted(optional - attempt.environment.versions.keys()))[:3]
