"""A generated project declares nothing. Its imports say what it needs, and requirements.txt is written at the end."""

from ..source.imports import reachable
from ..state.paths import is_test_file, runs_tests
from ..state.requirements import merged, names_of
from ..workspace.files import ProjectFiles
from .base import Dependencies
from .stated_versions import with_stated_version

_WITHOUT_SYSTEM_LIBRARIES = {"psycopg": "psycopg[binary]"}
"""The plain package would pass wherever libpq is installed, and fail for its owner."""


class GeneratedDependencies(Dependencies):
    @property
    def python_path(self) -> list[str]:
        """A library's tests import it as if it were installed."""
        return ["src"] if self.files.is_packaged and not self.files.project.entry_point else []

    def files_in_use(self, surely: bool = False) -> list[str]:
        """What only the coder's tests import is no requirement of the program, unless they are its command."""
        if runs_tests(self.spec.command):
            return self.files.python
        program = [path for path in self.files.python if not is_test_file(path) or path in self.spec.command]
        return reachable(self.files, [self.files.project.entry_point, *program])

    def to_run(self) -> list[str]:
        if self.spec.policy.infers_requirements:
            return [_WITHOUT_SYSTEM_LIBRARIES.get(text, text) for text in self.inferred()]
        planned = self.spec.plan.requirements if self.spec.plan else []
        return merged(planned, self.files.project.added, self.files.project.dropped)

    def changed(self, add: list[str], remove: list[str], for_tests: bool = False) -> ProjectFiles:
        project = self.files.project
        dropped = {*project.dropped, *names_of(remove)} - names_of(add)
        return self.files.updated(added=merged(project.added, add, remove), dropped=sorted(dropped))

    def corrected(self, suggestions: list[str]) -> list[str]:
        """Also without a model's pins, which are usually out of date."""
        return [with_stated_version(text, self.spec.goal) for text in super().corrected(suggestions)]
