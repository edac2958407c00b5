"""A Jupyter notebook, whose cells run in order in a fresh kernel."""

import ast
import json
import shlex

from ..sandbox.precompiling import site_packages
from ..source.imports import reachable
from ..source.syntax import parse
from ..state.errors import UnavailableError
from ..state.execution import Execution, Use
from ..state.paths import is_test_file, is_test_module
from ..state.replies import Plan
from ..workspace.cells import cells_in
from ..workspace.files import ProjectFiles
from .kind import Kind, Tryout, template

_PACKAGES = ["ipykernel", "nbclient"]
_DEFINITIONS = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


class Notebook(Kind):
    brief = (
        "It is a Jupyter notebook: every cell runs once, in order, in a fresh kernel, with no keyboard. "
        "An .ipynb file is shown and written as plain Python, never as JSON. A line `# %%` starts a code cell, "
        "and `# %% [markdown]` a text cell, each line of which starts with `# `. A magic or a shell line starts "
        "with `#> `. Show results with print() or as a cell's last expression. Do not install packages in a cell."
    )
    for_tester = (
        "It is a notebook, so it cannot be imported, and `run` cannot start it. Use the fixture `notebook`: "
        '`ran = notebook("total", "len(rows)")` runs every cell in `workdir`, and then evaluates those expressions '
        "in the kernel. `ran.values` lists their values as JSON data, and `ran.stdout` is the text that the cells "
        "showed. Use only names that the goal or the interface gives. Each call takes seconds, so write few tests."
    )
    entry_suffix = ".ipynb"
    has_examples = False

    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        """Beside a program, a package or tested modules, a notebook is an example or a scratch pad."""
        if entry_point.endswith(".ipynb"):
            return entry_point
        notebooks = [path for path in files if files.is_notebook(path)]
        if not notebooks:
            return None
        modules = [path for path in files.python if not is_test_file(path)]
        if modules and (files.is_packaged or any(map(is_test_module, files.python))):
            return None
        imported = reachable(files, notebooks)
        for path in modules:
            is_helper = path in imported and "__main__" not in files.text(path)
            if not (is_helper or _only_defines(files.text(path))):
                return None
        return notebooks[0]

    def run(self, tryout: Tryout) -> Execution:
        files, program, environments = tryout.files, tryout.program, tryout.executor.environments
        paths = [path for path in files.notebooks if path == program.entry_point or path not in program.read_only]
        if program.command:
            paths = [word for word in shlex.split(program.command) if word in files.notebooks]
            if not paths:
                return tryout.execute()
        # The client stays out of the kernel's environment, where its packages could hide an undeclared one.
        client = environments.prepare(["nbclient>=0.7"], ())
        if client.error:
            raise UnavailableError(f"nbclient, which runs notebooks, could not be installed: {client.error}")
        kernel = tryout.environment
        if "ipykernel" not in kernel.versions:
            kernel = environments.prepare([*kernel.pins, "ipykernel"], (), bytecode=tryout.probe != "all warnings")
        if kernel.error:
            return Execution(exit_code=1, stderr=f"ipykernel cannot be installed with these packages: {kernel.error}")
        request = []
        for path in paths:
            view = files.text(path)
            request.append({"path": path, "view": view, "starts": [cell.line for cell in cells_in(view)]})
        tools = environments.provide(client)
        return tryout.drive(
            "sage_notebook.py",
            str(site_packages(tools)),
            environment=kernel,
            readable=[*program.readable, tools],
            handed={"notebooks.json": json.dumps(request).encode()},
        )

    def planned(self, plan: Plan) -> Plan:
        """Models list the notebook as something that the run must write."""
        sources = {file.path for file in plan.files}
        artifacts = [path for path in plan.success_criteria.artifacts if path not in sources]
        criteria = plan.success_criteria.model_copy(update={"artifacts": artifacts})
        return plan.model_copy(update={"success_criteria": criteria})

    def packages(self, files: ProjectFiles) -> list[str]:
        return list(_PACKAGES)

    def fixtures(self, files: ProjectFiles, command: str) -> str:
        return template("notebook_fixtures.py.txt", path=files.project.entry_point)

    def packages_for_tests(self, files: ProjectFiles, tests: str) -> list[str]:
        return list(_PACKAGES)

    def usage(self, files: ProjectFiles, use: Use | None) -> list[str]:
        paths = files.notebooks or [files.project.entry_point]
        runs = [shlex.join(["jupyter", "execute", "--inplace", path]) for path in paths]
        return [*runs, "# To read it: pip install jupyterlab && jupyter lab"]


def _only_defines(source: str) -> bool:
    """Whether running this module as a script would show nothing."""
    tree = parse(source)
    if tree is None:
        return False
    for statement in tree.body:
        is_docstring = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
        if not (is_docstring or isinstance(statement, _DEFINITIONS | ast.Assign | ast.AnnAssign)):
            return False
    return True
