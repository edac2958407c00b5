"""From a failed attempt to its diagnosis. What takes executions is done only for an attempt that may be built on."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..dependencies.needs import dependencies_of
from ..dependencies.resolving import loosened_pins, named_in
from ..judging.monitor import Monitor
from ..judging.ranking import current
from ..sandbox.environments import Environments, optional_dependencies
from ..state.attempt import Attempt
from ..state.diagnosis import Diagnosis, Reference
from ..state.history import History
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .evidence import evidence_for
from .failures import describe
from .older_releases import search_older_releases
from .remedies import with_remedy
from .suspects import suspect_libraries


def diagnose(
    attempt: Attempt, files: ProjectFiles, history: History, monitor: Monitor
) -> tuple[Diagnosis, Reference | None]:
    """With what older releases showed if they were searched."""
    spec, executor = monitor.spec, monitor.executor
    failure, workable, reference = describe(attempt, files), [], None
    is_current = current(history.attempts, spec.options).number == attempt.number
    if not attempt.passed and (is_current or attempt.origin in ("rule", "lesson", "user")):
        if spec.options.uses("rules"):
            workable = _workable_requirements(attempt, files, spec, executor.environments)
        if spec.options.adaptive and not workable:
            failure = with_remedy(failure, attempt, files, spec, executor.settings)
        has_untried_extra = workable and not attempt.environment.error
        if not failure.remedy and not has_untried_extra:
            reference = search_older_releases(attempt, failure, files, history, monitor)
    if reference:
        history = replace(history, references=[*history.references, reference])
    evidence = []
    if spec.options.uses("evidence"):
        references = history.references_for(attempt)
        evidence = evidence_for(attempt, failure, files, references, spec.inputs, executor.environments)
    return Diagnosis(attempt=attempt.number, failure=failure, evidence=evidence, workable=workable), reference


def needs_permission(diagnosis: Diagnosis, attempts: Sequence[Attempt], spec: Spec) -> bool:
    """Only the sandbox stops the best attempt. A hint sends such a failure to the model all the same."""
    is_current = current(attempts, spec.options).number == diagnosis.attempt
    return bool(diagnosis.failure.remedy) and is_current and not spec.hints


def _workable_requirements(
    attempt: Attempt, files: ProjectFiles, spec: Spec, environments: Environments
) -> list[list[str]]:
    """Sets of requirements that are each worth trying."""
    if not attempt.environment.error:
        return [[name] for name in _wanted_extras(attempt, environments)]
    declared = dependencies_of(files, spec).declared
    if spec.generated or declared.unreadable:  # a generated project's pins are the goal's own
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
