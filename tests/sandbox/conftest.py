import os
import textwrap
from pathlib import Path

import pytest

from sagecode.sandbox.environments import Environments
from sagecode.sandbox.executor import Executor
from sagecode.sandbox.interpreter import find_interpreter
from sagecode.sandbox.isolation import choose_isolation
from sagecode.sandbox.uv import Uv
from sagecode.sandbox.workdir import Program
from sagecode.state.observer import Observer
from sagecode.state.options import Settings
from sagecode.state.project import digest_of


@pytest.fixture
def execute():
    """Runs files through the real Executor. Further options are the Program's."""

    def run(files, command="", packages=("pytest",), isolation=None, probe="off", python=None, **options):
        cache = Path(os.environ["SAGE_CACHE"]).resolve()
        uv = Uv(cache / "uv")
        interpreter = find_interpreter(python, uv)
        environments = Environments(
            cache / "environments", uv, interpreter, choose_isolation(isolation), False, Observer()
        )
        bodies = {name: textwrap.dedent(text).lstrip("\n").encode() for name, text in files.items()}
        program = Program(bodies, "main.py", command, **options)
        return Executor(environments, Settings(), digest_of).execute(program, environments.resolve(packages), probe)

    return run
