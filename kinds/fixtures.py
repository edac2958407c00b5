"""The conftest.py that acceptance tests drive a project with. It is delivered, and needs nothing of SAGE."""

import json
from importlib import resources
from pathlib import PurePosixPath
from string import Template

from ..workspace.files import ProjectFiles
from .kind import Kind
from .start import start_arguments

_TEMPLATE = resources.files(__package__).joinpath("conftest.py.txt").read_text("utf-8")


def conftest_for(files: ProjectFiles, kind: Kind, command: str, folder: str) -> str:
    start = start_arguments(files, command)
    folders = ["."]
    if start and start[0] in files:
        folders.insert(0, PurePosixPath(start[0]).parent.as_posix())
    python_path = ""
    if any(path.startswith("src/") for path in files.python):
        folders.append("src")
        python_path = '\n    monkeypatch.setenv("PYTHONPATH", str(copy / "src"))'
    common = Template(_TEMPLATE).substitute(
        depth=len(PurePosixPath(folder).parts),
        start=json.dumps(start, ensure_ascii=False),
        folders=json.dumps(list(dict.fromkeys(folders)), ensure_ascii=False),
        python_path=python_path,
    )
    return common + kind.fixtures(files, command)


def has_fixtures(conftest: str) -> bool:
    """Whether this is the conftest.py of an earlier delivery."""
    return _TEMPLATE.partition("\n")[0] in conftest
