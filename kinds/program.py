"""A project, as the sandbox runs it."""

from ..dependencies.needs import dependencies_of
from ..sandbox.workdir import Program
from ..state.spec import Spec
from ..workspace.files import ProjectFiles


def program_for(files: ProjectFiles, spec: Spec) -> Program:
    # What SAGE's own addition prints must not pass for the program's output.
    command = f"{spec.command} >&2" if spec.adds_tests else spec.command
    return Program(
        files=files,
        entry_point=files.project.entry_point,
        command=command,
        executable=files.executable,
        read_only=[path for path in spec.protected if path in files],
        folders=spec.empty_folders,
        python_path=dependencies_of(files, spec).python_path,
        # A file that never loaded is part of a change's baseline, and must not stop the other tests.
        pytest_options="--continue-on-collection-errors" if spec.changes_behaviour else "",
    )
