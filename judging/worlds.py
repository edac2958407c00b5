"""One version of a project, under one set of releases."""

from dataclasses import dataclass

from ..source.syntax import is_too_large
from ..state.attempt import Attempt
from ..state.paths import is_a_tool, is_test_file
from ..state.project import Environment
from ..workspace.files import ProjectFiles
from .monitor import Monitor


@dataclass(frozen=True)
class World:
    files: ProjectFiles
    environment: Environment
    monitor: Monitor

    @property
    def paths(self) -> list[str]:
        """The code that its users run."""
        own = [path for path in self.files.python if not (is_test_file(path) or is_a_tool(path))]
        return [path for path in own if not is_too_large(self.files.text(path))]

    def watched(self, repeat: int = 0) -> Attempt:
        """A run that records every warning, and the lines that never ran. Each repeat is made once in a process."""
        environment, monitor = self.environment, self.monitor
        code = self.files.project.model_copy(update={"requirements": [], "unlocked": []}).fingerprint
        key = (code, monitor.spec.command, str(monitor.executor.has_network), environment.python, *environment.pins)
        runs = monitor.watched.setdefault(key, [])
        while len(runs) <= repeat:
            runs.append(monitor.run(self.files, environment, "all warnings", self.paths))
        return runs[repeat]

    def unexecuted(self, repeat: int = 0) -> dict[str, list[int]] | None:
        execution = self.watched(repeat).execution
        return execution.unexecuted if execution else None
