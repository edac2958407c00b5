"""A program that does nothing. A test that it passes could not have failed."""

from ..state.paths import is_prose
from ..workspace.files import ProjectFiles
from ..workspace.suites import belongs_to_the_tests

# Any name can be imported from it and called, so a test fails here only if it looks at a result.
_MODULE = """
class _Nothing:
    def __call__(self, *arguments, **keywords):
        return self

    def __getattr__(self, name):
        return __getattr__(name)

    def __iter__(self):
        return iter(())

    def __len__(self):
        return 0


def __getattr__(name):
    if name.startswith("__"):
        raise AttributeError(name)
    return _Nothing()
"""
_AGREEING = """
_Nothing.__bool__ = lambda self: True
_Nothing.__len__ = lambda self: 1
_Nothing.__contains__ = _Nothing.__eq__ = lambda self, other: True
"""


def stubbed_out(files: ProjectFiles, agreeing: bool = False) -> ProjectFiles:
    """If `agreeing`, its results are true and equal to anything, which a test for absence does notice."""
    module = _MODULE + _AGREEING if agreeing else _MODULE
    program = [path for path in files.python if not belongs_to_the_tests(path, files)]
    blank = {path: "" for path in files.project.files if is_prose(path)}
    return files.updated(files=files.project.files | blank | dict.fromkeys(program, module))
