"""Provision the uv environment, or reuse it."""

from ..dependencies.locks.installing import environment_for
from ..dependencies.needs import dependencies_of, sourcing_changes
from ..state.project import Environment
from ..state.run import RunState, Update
from .services import Services

_NO_ISOLATION = "The program ran with no isolation: it could read your files and use the network."


def sandbox(state: RunState, services: Services) -> Update:
    """Requirements that do not install are a failure of the project, for the validator to record."""
    environments = (services if state.attempts else services.as_it_came(state)).executor.environments
    warnings = state.warned(_NO_ISOLATION) if environments.isolation == "none" else state.warnings
    dependencies = dependencies_of(services.files(state.project), state.spec)
    faults = dependencies.declared.unreadable or ([] if state.generated else sourcing_changes(dependencies.files))
    if faults:
        environment = Environment(python=environments.interpreter.version, error="\n".join(faults))
    else:
        environment = environment_for(dependencies, environments)
    return {"environment": environment, "warnings": warnings}
