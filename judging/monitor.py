"""Compiling, running and judging one project."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass

from ..kinds.program import program_for
from ..sandbox.executor import Executor, Probe
from ..source.syntax import compiles
from ..state.attempt import Attempt, Execution
from ..state.project import Environment
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .oracle import checks_for


@dataclass(frozen=True)
class Monitor:
    executor: Executor
    spec: Spec
    earlier: Sequence[Attempt]

    def run(self, files: ProjectFiles, environment: Environment, probe: Probe) -> Attempt:
        attempt = Attempt(number=len(self.earlier) + 1, project=files.project, environment=environment, stage="install")
        if environment.error:
            return attempt
        if broken := self._syntax_error(files, environment):
            return attempt.model_copy(update={"stage": "compile", "execution": broken})
        expected = [criterion.subject for criterion in self.spec.criteria if criterion.kind == "file"]
        execution = self.executor.execute(program_for(files, self.spec), environment, probe, expected)
        stage = "finished" if execution.exit_code == 0 else "run"
        checks = checks_for(execution, self.spec, self.earlier, files.bodies.get)
        return attempt.model_copy(update={"stage": stage, "execution": execution, "checks": checks})

    def _syntax_error(self, files: ProjectFiles, environment: Environment) -> Execution | None:
        """In what SAGE wrote. A broken file of the user's that nothing imports does not stop their project."""
        originals = files.without_edits()
        same_grammar = environment.python == platform.python_version()
        suspects = {}
        for path in files.project.files:
            if not path.endswith(".py") or (path in originals and not compiles(originals[path])):
                continue
            if not (same_grammar and compiles(files[path])):
                suspects[path] = files[path]
        execution = self.executor.check_syntax(suspects, environment) if suspects else None
        return execution if execution and execution.exit_code else None
