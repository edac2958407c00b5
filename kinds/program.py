"""A project, as the sandbox runs it."""

from ..dependencies.needs import dependencies_of
from ..sandbox.workdir import Program
from ..state.spec import Spec
from ..workspace.files import ProjectFiles


def program_for(files: ProjectFiles, spec: Spec) -> Program:
    return Program(
        files=files,
        entry_point=files.project.entry_point,
        command=spec.command,
        executable=files.executable,
        read_only=[path for path in spec.protected if path in files],
        folders=spec.empty_folders,
        python_path=dependencies_of(files, spec).python_path,
    )
