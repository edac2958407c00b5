"""How a project is installed and run."""

import re
import shlex

from ..authoring.goal import with_stated_version
from ..judging.oracle import runs_tests
from ..sandbox.workdir import Program
from ..source.imports import imported_distributions, own_module_names, reachable
from ..state.paths import is_test_file
from ..state.project import Project
from ..state.requirements import is_requirement, merged, name_of, unpinned
from ..state.run import RunState
from ..workspace.files import Bodies, ProjectFiles
from .manifests import Declared, read_declared
from .packages import is_standard, is_well_known, real_name

PYTEST_SETTINGS = ("tox.ini", "pytest.ini", "setup.cfg", "pyproject.toml")


def is_packaged(files: ProjectFiles) -> bool:
    return any(name in files for name in ("pyproject.toml", "setup.py", "setup.cfg"))


def declared_by(files: ProjectFiles, state: RunState) -> Declared:
    """A generated project declares nothing: SAGE writes its requirements.txt at the end."""
    if state.generated:
        return Declared()
    return read_declared(files, files.project.entry_point or None, with_tests=runs_tests(state.command))


def declares_its_own(files: ProjectFiles, state: RunState) -> bool:
    """Whether the project lists what it needs to run. A list for its tests alone does not say that."""
    return not state.generated and bool(read_declared(files, files.project.entry_point or None).sources)


def files_in_use(files: ProjectFiles, state: RunState, surely: bool = False) -> list[str]:
    """The Python files that the entry point or the command can reach."""
    if state.generated:
        return files.python
    roots = [files.project.entry_point]
    for word in shlex.split(state.command):
        module = word.replace(".", "/")
        roots += [word.partition("::")[0], f"{module}.py", f"{module}/__main__.py", f"{module}/__init__.py"]
    if runs_tests(state.command):
        roots += filter(is_test_file, files.python)
    python = set(files.python)
    return reachable(files, (root for root in roots if root in python), surely=surely) or files.python


def needed_by(files: ProjectFiles, state: RunState) -> list[str]:
    """A file that only an optional import reaches may never load, so only its well-known imports count."""
    absent = [file.path for file in state.plan.files] if state.plan else []
    absent += [f"{name.removesuffix('.py')}.py" for name in state.left_out]
    maybe = imported_distributions(files, files_in_use(files, state), absent)
    if all(map(is_well_known, maybe)):
        return maybe
    surely = imported_distributions(files, files_in_use(files, state, surely=True), absent)
    return [name for name in maybe if name in surely or is_well_known(name)]


def tools_of_the_tests(files: ProjectFiles, state: RunState) -> list[str]:
    """pytest, the plugins that its settings name, and the well-known packages that nothing but the tests imports."""
    tools = ["pytest"] if re.search(r"\bpy\.?test\b", state.command) else []
    if state.generated or not runs_tests(state.command):
        return tools
    settings = "\n".join([state.command, *(files.text(name) for name in PYTEST_SETTINGS if tools and name in files)])
    tools += re.findall(r"(?m)^(?:deps\s*=)?\s*(pytest-[\w-]+)", settings) + ["pytest-cov"] * ("--cov" in settings)
    used = files_in_use(files, state)
    by_the_code = imported_distributions(files, (path for path in used if not is_test_file(path)))
    tools += [name for name in imported_distributions(files, filter(is_test_file, used)) if name not in by_the_code]
    return list(dict.fromkeys(filter(is_well_known, tools)))


def with_requirements(project: Project, state: RunState, bodies: Bodies) -> Project:
    """Work out what to install from the project as it now stands."""
    files = ProjectFiles(project, bodies)
    declared = declared_by(files, state)
    if declares_its_own(files, state):
        requirements = declared.requirements
    elif state.generated and not state.options.adaptive:
        requirements = merged(state.plan.requirements if state.plan else [], project.added, project.dropped)
    else:
        imported = [with_stated_version(name, state.goal) for name in needed_by(files, state)]
        requirements = merged(imported, [*project.added, *declared.requirements], project.dropped)
    listed = set(map(name_of, requirements))
    tools = [name for name in tools_of_the_tests(files, state) if name_of(name) not in listed]
    return project.model_copy(update={"requirements": [*requirements, *tools]})


def as_a_model_may_add(requirements: list[str], files: ProjectFiles, state: RunState) -> list[str]:
    """Under their real names, without standard or local modules, and in a generated project without its pins."""
    own = own_module_names(files)
    allowed = []
    for text in requirements:
        name = name_of(text)
        module = name.replace("-", "_")
        if is_standard(module) or name == "python" or (module in own and not is_well_known(name)):
            continue
        meant = real_name(unpinned(text)) or text
        allowed.append(with_stated_version(meant, state.goal) if state.generated else meant)
    return allowed


def unfamiliar_packages(project: Project, state: RunState) -> list[str]:
    """A warning for each package that SAGE or a model chose and that is not well known."""
    own = set(map(name_of, state.vouched_for))
    doubt = "Models invent names" if state.generated else "The project did not declare it"
    return [
        f"{unpinned(text)} is not on SAGE's list of well-known packages. {doubt}, so check that it is the "
        "package you mean."
        for text in project.requirements
        if is_requirement(text) and name_of(text) not in own and not is_well_known(text)
    ]


def program_for(files: ProjectFiles, state: RunState) -> Program:
    """Installing the project itself would run its build code, so the folders that it would install go on the path."""
    roots = declared_by(files, state).local_paths
    if not state.generated and is_packaged(files):
        roots = [*roots, "."]
    sources = [f"{root}/src".removeprefix("./") for root in roots]
    python_path = [*roots, *(source for source in sources if any(path.startswith(f"{source}/") for path in files))]
    if runs_tests(state.command) and not state.generated:
        python_path.append(".")
    return Program(
        files=files,
        entry_point=files.project.entry_point,
        command=state.command,
        executable=files.executable,
        read_only=[path for path in state.protected if path in files],
        folders=state.empty_folders,
        python_path=list(dict.fromkeys(python_path)),
    )
