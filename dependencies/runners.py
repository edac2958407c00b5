"""The command that runs a project's tests as its maintainer does, without coverage, reports and other wrappers."""

import ast
import posixpath
import re
import shlex
from itertools import dropwhile

from ..source.imports import imports_in
from ..source.syntax import nodes
from ..source.testcases import cases_in
from ..state.paths import folders_of, is_test_file, is_test_module, runs_tests
from ..state.spec import PYTEST
from ..workspace.files import ProjectFiles
from ..workspace.suites import PYTEST_SETTINGS
from .tox import ToxEnvironment, tox_environments

_PYTEST = ("pytest", "py.test")
_NOSE = ("nose", "nosetests", "pynose")
# They add a linter, or change how a run is reported, spread or cut short.
_DROPPED_FLAGS = re.compile(
    r"-[vqx]+|-[Wnr].+|--(verbose|quiet|exitfirst|cov-[\w-]+|no-cov[\w-]*|black|flake8|flakes|isort|mypy|pep8|pylint|ruff)"
)
_DROPPED_WITH_VALUE = re.compile(
    r"-[Wnr]|--(cov|cov-(report|config|fail-under|context)|junit-?xml|html|tb|basetemp|maxfail|durations|color"
    r"|numprocesses|dist|pythonwarnings)"
)


def maintainers_command(files: ProjectFiles) -> str:
    """From tox's settings, else Django's, else from `test_suite`, else plain pytest."""
    environment = tox_for_tests(files)
    commands = _test_commands(environment, files)
    if not commands and (members := _members_tested_apart(files)):
        return "; ".join(f"(cd {shlex.quote(member)} && {PYTEST})" for member in members)
    if not commands:
        return _djangos_command(files) if uses_djangos_runner(files) else shlex.join(_for_test_suite(files))
    variables = [
        f"{name}={shlex.quote(value)}"
        for name, value in environment.variables.items()
        if name.isidentifier() and "{" not in value and not name.startswith(("PYTHON", "COV", "PIP_", "PATH", "SAGE"))
    ]
    path = environment.variables.get("PYTHONPATH", "")
    if path and "{" not in path:
        variables.append(f"PYTHONPATH={shlex.quote(path)}:$PYTHONPATH")
    lines = [" ".join([*variables, shlex.join(command)]) for command in commands]
    if (folder := posixpath.normpath(environment.folder)) != "." and _holds(files, folder):
        lines.insert(0, shlex.join(["cd", folder]))
    return " && ".join(dict.fromkeys(lines))


def _members_tested_apart(files: ProjectFiles) -> list[str]:
    """One pytest cannot load two test modules or packages of the same name, so each member gets its own."""
    folders = {posixpath.dirname(path) for path in files if path.endswith("/pyproject.toml") and not is_test_file(path)}
    homes = {
        path: next(filter(folders.__contains__, folders_of(path)), "") for path in files.python if is_test_file(path)
    }
    names = [path.removeprefix(f"{home}/") for path, home in homes.items() if not path.endswith("conftest.py")]
    is_told = any(re.search("testpaths|import-mode", files.text(path)) for path in PYTEST_SETTINGS if path in files)
    if is_told or len(names) == len(set(names)) or any(is_test_module(path) and not homes[path] for path in homes):
        return []
    return sorted({home for path, home in homes.items() if is_test_module(path)})


def _djangos_command(files: ProjectFiles) -> str:
    """With this storage, a page that names a static file fails until they are collected."""
    storage, manage = "ManifestStaticFilesStorage", "python manage.py"
    if not any(storage.encode() in files[path] for path in files.python if "settings" in path):
        return f"{manage} test"
    is_in_use = f"{manage} diffsettings | grep {storage} > /dev/null"
    return f"{is_in_use} && {manage} collectstatic --noinput -v 0 ; {manage} test"


def uses_djangos_runner(files: ProjectFiles) -> bool:
    """pytest can run a Django site's tests only if it is told of the site's settings."""
    if b"django" not in files.get("manage.py", b""):
        return False
    settings = [files.text(path) for path in files if path in PYTEST_SETTINGS or path.endswith("conftest.py")]
    is_told = any(re.search(r"DJANGO_SETTINGS_MODULE|--ds\b|django\.setup", text) for text in settings)
    return not is_told and not any(_needs_pytest(files.text(path)) for path in files_with_tests(files))


def files_with_tests(files: ProjectFiles) -> list[str]:
    among_tests = filter(is_test_file, files.python)
    return [path for path in among_tests if is_test_module(path) or cases_in(files.text(path))]


def tox_for_tests(files: ProjectFiles) -> ToxEnvironment:
    """The first environment that runs tests. One that runs them in a way that SAGE cannot still lists their needs."""
    environments = tox_environments(files)
    for environment in environments:
        if _test_commands(environment, files):
            return environment
    return environments[0] if environments else ToxEnvironment()


def _test_commands(environment: ToxEnvironment, files: ProjectFiles) -> list[list[str]]:
    # SAGE installs no other project of the folder, so the tests of one could not load.
    installed = [word for command in environment.commands if "install" in command for word in command]
    folders = [posixpath.normpath(word.partition("[")[0]) for word in installed]
    apart = {folder.partition("/")[0] for folder in folders if _holds(files, folder)}
    commands = []
    for command in environment.commands:
        program, *arguments = _unwrapped(command) or [""]
        if program in _PYTEST:
            kept = [word for word in _selecting(arguments) if posixpath.normpath(word) not in apart]
            commands.append([*PYTEST.split(), *kept])
        elif program in _NOSE:
            commands.append([*PYTEST.split(), *_for_nose(arguments, files)])
        elif any("{" in word for word in arguments):
            continue
        elif program in ("unittest", "unit2"):
            commands.append(["python", "-m", "unittest", *arguments])
        elif program in ("django", "django-admin", "django-admin.py") and arguments[:1] == ["test"]:
            commands.append(["python", "-m", "django", *arguments])
        elif program.endswith(".py") and runs_tests(shlex.join([program, *arguments])):
            commands.append(["python", command[-len(arguments) - 1], *arguments])
    return commands


def _unwrapped(command: list[str]) -> list[str]:
    """From the module or script that Python or coverage is asked to run, which is named without its folder."""
    words = list(command)
    while words:
        words[0] = posixpath.basename(words[0])
        if not re.fullmatch(r"python[\d.]*|coverage3?", words[0]):
            break
        rest = list(dropwhile(lambda word: word != "-m" and not _is_a_program(word), words[1:]))
        words = rest[1:] if rest[:1] == ["-m"] else rest
    return words


def _is_a_program(word: str) -> bool:
    return not word.startswith("-") and (word.endswith(".py") or posixpath.basename(word) in (*_PYTEST, *_NOSE))


def _selecting(arguments: list[str]) -> list[str]:
    kept: list[str] = []
    awaits_value = False
    for word in arguments:
        option, equals, _ = word.partition("=")
        if awaits_value and not word.startswith("-"):
            awaits_value = False
            continue
        is_dropped = bool(_DROPPED_WITH_VALUE.fullmatch(option))
        awaits_value = is_dropped and not equals
        if "{" in word and not word.startswith("-") and kept and kept[-1].startswith("-") and "=" not in kept[-1]:
            kept.pop()  # the option whose value this is
        if not (is_dropped or _DROPPED_FLAGS.fullmatch(option) or "{" in word):
            kept.append(word)
    return kept


def _for_nose(arguments: list[str], files: ProjectFiles) -> list[str]:
    """nose does not start on today's Python, and pytest finds the same tests."""
    paths = [word for word in arguments if any(map(is_test_module, _under(files, posixpath.normpath(word))))]
    return [*paths, "--doctest-modules"] if "--with-doctest" in arguments else paths


def _for_test_suite(files: ProjectFiles) -> list[str]:
    name = _test_suite(files)
    modules = [path for path in files.python if is_test_module(path)]
    # pytest does not look in a file such as tests.py unless it is told to.
    with_pytest = [*PYTEST.split(), *([] if modules else files_with_tests(files))]
    if not name or any(_needs_pytest(files.text(path)) for path in files_with_tests(files)):
        return with_pytest
    for root in (".", "src"):
        place = posixpath.normpath(f"{root}/{name.replace('.', '/')}")
        if _holds(files, place):
            top = ["-t", root] if f"{place}/__init__.py" in files else []
            return ["python", "-m", "unittest", "discover", "-s", place, *top]
        owner = posixpath.dirname(place)
        if any(path in files for path in (f"{place}.py", f"{owner}.py", f"{owner}/__init__.py")):
            return ["python", "-m", "unittest", name]
    return with_pytest  # another runner's collector, such as nose's


def _needs_pytest(text: str) -> bool:
    """unittest would pass over a test that is a plain function."""
    functions = [name for name in cases_in(text) if "::" not in name and name != "test_suite"]
    return bool(functions) or any(found.module == "pytest" for found in imports_in(text))


def _test_suite(files: ProjectFiles) -> str:
    for node in nodes(files.text("setup.py")) if "setup.py" in files else []:
        match node:
            case ast.keyword(arg="test_suite", value=ast.Constant(value=str(name))):
                return name
            case ast.Dict(keys=keys, values=values):
                for key, value in zip(keys, values, strict=True):
                    if getattr(key, "value", None) == "test_suite" and isinstance(value, ast.Constant):
                        return str(value.value)
    found = re.search(r"(?m)^test_suite\s*=\s*([\w.]+)", files.text("setup.cfg") if "setup.cfg" in files else "")
    return found[1] if found else ""


def _under(files: ProjectFiles, place: str) -> list[str]:
    return [path for path in files if f"{path}/".startswith(f"{place}/")]


def _holds(files: ProjectFiles, folder: str) -> bool:
    return folder not in files and bool(_under(files, folder))
