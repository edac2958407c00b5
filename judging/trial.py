"""Compiling, running and judging one project."""

import platform

from ..dependencies.programs import program_for
from ..sandbox.executor import Executor, Probe
from ..source.syntax import compiles
from ..state.attempt import Attempt, Execution
from ..state.project import Environment
from ..state.run import RunState
from ..workspace.files import ProjectFiles
from .oracle import checks_for


def try_project(
    files: ProjectFiles, environment: Environment, state: RunState, executor: Executor, probe: Probe
) -> Attempt:
    attempt = Attempt(number=len(state.attempts) + 1, project=files.project, environment=environment, stage="install")
    if environment.error:
        return attempt
    if broken := _syntax_error(files, environment, executor):
        return attempt.model_copy(update={"stage": "compile", "execution": broken})
    expected = [criterion.subject for criterion in state.criteria if criterion.kind == "file"]
    execution = executor.execute(program_for(files, state), environment, probe, expected)
    stage = "finished" if execution.exit_code == 0 else "run"
    checks = checks_for(execution, state, files.bodies.get)
    return attempt.model_copy(update={"stage": stage, "execution": execution, "checks": checks})


def _syntax_error(files: ProjectFiles, environment: Environment, executor: Executor) -> Execution | None:
    """In what SAGE wrote. A broken file of the user's that nothing imports does not stop their project from working."""
    originals = files.without_edits()
    written = [
        path
        for path in files.project.files
        if path.endswith(".py") and (path not in originals or compiles(originals[path]))
    ]
    same_grammar = environment.python == platform.python_version()
    suspects = [path for path in written if not (same_grammar and compiles(files[path]))]
    execution = executor.check_syntax({path: files[path] for path in suspects}, environment) if suspects else None
    return execution if execution and execution.exit_code else None
