"""Provision the uv environment, or reuse it."""

from ..dependencies.programs import declared_by
from ..state.project import Environment
from ..state.run import RunState, Update
from .services import Services

_NO_ISOLATION = "The program ran with no isolation: it could read your files and use the network."


def sandbox(state: RunState, services: Services) -> Update:
    """Requirements that do not install are a failure of the project, for the validator to record."""
    environments = services.executor.environments
    warnings = state.warned(*[_NO_ISOLATION] * (environments.isolation == "none"))
    declared = declared_by(services.files(state.project), state)
    if declared.unreadable:
        environment = Environment(python=environments.interpreter.version, error="\n".join(declared.unreadable))
    else:
        environment = environments.prepare(state.project.requirements, declared.constraints)
    return {"environment": environment, "warnings": warnings}
