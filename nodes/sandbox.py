"""Provision the uv environment, or reuse it."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..dependencies.locks.installing import environment_for
from ..dependencies.needs import dependencies_of, likely_needed, needed_by_tests, sourcing_changes
from ..kinds.builds import Builder
from ..kinds.built_requirements import as_its_backend_says
from ..kinds.catalogue import KINDS
from ..services import Services
from ..state.project import Environment
from ..state.run import RunState, Update

_NO_ISOLATION = "The program ran with no isolation: it could read your files and use the network."


def sandbox(state: RunState, services: Services) -> Update:
    """Requirements that do not install are a failure of the project, for the validator to record."""
    executor = (services if state.attempts else state.job.services_for_the_original(state, services)).executor
    environments = executor.environments
    warnings = state.warned(_NO_ISOLATION) if environments.isolation == "none" else state.warnings
    dependencies = dependencies_of(services.files(state.project), state.spec)
    faults = dependencies.declared.unreadable or (
        [] if state.job.from_scratch else sourcing_changes(dependencies.files)
    )
    if not (faults or state.job.from_scratch):
        dependencies, faults = as_its_backend_says(dependencies, Builder(executor, state.spec.empty_folders))
    if faults:
        environment = Environment(python=environments.interpreter.version, error="\n".join(faults))
    else:
        environment = environment_for(dependencies, environments)
    update: Update = {"environment": environment, "warnings": warnings, "project": dependencies.files.project}
    if not state.attempts and dependencies.declared.is_from_the_backend:
        update["vouched_for"] = [*state.vouched_for, *dependencies.declared.requirements]
    return update


@contextmanager
def installing_for_tests(state: RunState, services: Services) -> Iterator[None]:
    """While the model writes a new project or its tests, unless the model is SAGE's own and needs the same cores."""
    has_tests = bool(state.suite.files) or (state.suite.pending and not state.options.review)
    if not (has_tests and state.job.from_scratch and state.awaits_draft) or services.profile("coder").shares_the_cores:
        yield
        return
    files = services.files(state.project)
    for_tests = [*needed_by_tests(files, []), *KINDS[state.kind].packages_for_tests(files, "")]
    with services.executor.environments.preparing(likely_needed(files, state.spec), for_tests):
        yield
