"""The fixtures that acceptance tests drive a project with. They are delivered, and need nothing of SAGE."""

import ast
import json
import re
from collections.abc import Sequence
from functools import reduce
from pathlib import PurePosixPath
from string import Template

from ..sandbox.environments import PROBE_FOLDER
from ..source.imports import imports_in
from ..source.source import binding, first_line
from ..source.syntax import parse
from ..state.manual import Setting
from ..state.paths import is_test_file
from ..state.spec import Spec
from ..state.text import split_lines
from ..workspace.files import ProjectFiles
from ..workspace.stored_data import DATABASE_SUFFIXES
from .catalogue import KINDS
from .kind import template
from .start import start_arguments

_TEMPLATE = template("conftest.py.txt")
_DATA_SUFFIXES = (*DATABASE_SUFFIXES, "-wal", "-shm", ".json", ".jsonl", ".csv", ".txt", ".log", ".pickle", ".pkl")
_WITHOUT_STORED_DATA = f'''DATA_SUFFIXES = {_DATA_SUFFIXES!r}
GIVEN_DATA = []


def left_out(folder, names):
    """Data that the program has stored since is no part of a test. List any file that is in GIVEN_DATA."""
    is_the_programs = Path(__file__).resolve().parent not in (Path(folder), *Path(folder).parents)
    stored = {{name for name in names if is_the_programs and name.endswith(DATA_SUFFIXES)}} - set(GIVEN_DATA)
    return stored | CLUTTER(folder, names)


'''


def conftest_for(files: ProjectFiles, spec: Spec, folder: str) -> str:
    """The tests of a new project start with no data, whatever its owner has stored since."""
    command, folders = spec.command, _import_folders(files, spec.command)
    python_path = '\n    monkeypatch.setenv("PYTHONPATH", str(copy / "src"))' if "src" in folders else ""
    common = Template(_TEMPLATE).substitute(
        depth=len(PurePosixPath(folder).parts),
        start=json.dumps(start_arguments(files, command), ensure_ascii=False),
        folders=json.dumps(folders, ensure_ascii=False),
        python_path=python_path,
        left_out=_WITHOUT_STORED_DATA if spec.job.from_scratch else "",
        ignore="left_out" if spec.job.from_scratch else "CLUTTER",
    )
    return renewed(common + KINDS[spec.kind].fixtures(files, command), files, spec)


def renewed(conftest: str, files: ProjectFiles, spec: Spec) -> str:
    """With the project's settings and data files as they now are. Whatever its owner has changed in it stays."""
    own = {*files.project.files, *(file.path for file in spec.inputs)}
    given = {PurePosixPath(path).name for path in own if path.endswith(_DATA_SUFFIXES) and "requirements" not in path}

    def with_them(found: re.Match[str]) -> str:
        names = sorted(given.union(re.findall(r'"([^"]*)"', found[0])))
        return f"GIVEN_DATA = {json.dumps(names, ensure_ascii=False)}"

    return _with_settings(re.sub(r"(?m)^GIVEN_DATA = \[.*\]$", with_them, conftest), spec.manual.settings)


def _with_settings(conftest: str, settings: Sequence[Setting]) -> str:
    if not settings:
        return conftest
    examples = {setting.name: setting.example for setting in settings}
    if "def example_settings(" not in conftest:
        conftest += template("settings_fixture.py.txt", settings=examples)
        conftest = conftest if "\nimport os\n" in conftest else conftest.replace("\nimport", "\nimport os\nimport", 1)
    assignment = f"SETTINGS = {json.dumps(examples, ensure_ascii=False)}"
    conftest = re.sub(r"(?m)^SETTINGS = \{.*\}$", lambda _: assignment, conftest)
    if any(setting.is_postgres for setting in settings) and "def postgres_server(" not in conftest:
        script = (PROBE_FOLDER / "sage_postgres.py").read_text("utf-8")
        imports, definitions = _needed_for({"postgres_server", "new_database"}, script)
        conftest = _with_imports(conftest, imports) + f"\n\n{definitions}\n{template('postgres_fixture.py.txt')}"
    return conftest


def _with_imports(text: str, statements: Sequence[str]) -> str:
    from ..source.editing import with_import  # LibCST takes long to load

    return reduce(with_import, statements, text)


def _import_folders(files: ProjectFiles, command: str) -> list[str]:
    script = [PurePosixPath(path).parent.as_posix() for path in start_arguments(files, command)[:1] if path in files]
    source = ["src"] if any(path.startswith("src/") for path in files.python) else []
    return list(dict.fromkeys([*script, ".", *source]))


def fixtures_within_reach(files: ProjectFiles, test: str) -> set[str]:
    """Those of the project's own conftest.py files. What an earlier release delivered takes no settings."""
    usable = [text for text in _conftests(test, files) if not has_fixtures(text) or "env=None" in text]
    return {name for text in usable for name in _fixtures_in(text)}


def _fixtures_in(text: str) -> dict[str, str]:
    """Each one's decorators, by its name."""
    functions = [node for node in getattr(parse(text), "body", ()) if isinstance(node, ast.FunctionDef)]
    decorators = {node.name: " ".join(map(ast.unparse, node.decorator_list)) for node in functions}
    return {name: said for name, said in decorators.items() if re.search(r"\bfixture\b", said)}


def self_contained(path: str, text: str, files: ProjectFiles, spec: Spec) -> str:
    """A test file for a user's project, followed by those of SAGE's fixtures that it asks for and the project lacks."""
    if (tree := parse(text)) is None:
        return text
    conftest = conftest_for(files, spec, str(PurePosixPath(path).parent))
    offered = _fixtures_in(conftest)
    asked = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    asked.update(re.findall(r"\w+", " ".join(re.findall(r"(?:usefixtures|getfixturevalue)\((.*?)\)", text))))
    asked.update(name for name, decorators in offered.items() if "autouse" in decorators)
    wanted = (asked & offered.keys()) - fixtures_within_reach(files, path) - _fixtures_in(text).keys()
    imports, definitions = _needed_for(wanted, conftest)
    for name in (_top_names(definitions) & _top_names(text)) - offered.keys():
        definitions = re.sub(rf"\b{name}\b", f"_{name}", definitions)
    text = _with_project_on_the_path(path, text, files, _import_folders(files, spec.command))
    text = _with_imports(text, imports)
    return f"{text.rstrip()}\n\n\n{definitions}\n" if definitions else text


def _needed_for(names: set[str], conftest: str) -> tuple[list[str], str]:
    """The imports and the definitions that these names rest on."""
    body, lines = ast.parse(conftest).body, split_lines(conftest)
    needed: set[ast.stmt] = set()
    while more := [node for node in body if node not in needed and names & _bound_by(node)]:
        needed.update(more)
        parts = [part for node in more for part in ast.walk(node)]
        names = names | {part.id for part in parts if isinstance(part, ast.Name)}
        names |= {part.arg for part in parts if isinstance(part, ast.arg)}
    imports, definitions = [], []
    for node in filter(needed.__contains__, body):
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports.append(ast.unparse(node))
        else:
            definitions.append("".join(lines[first_line(node) - 1 : node.end_lineno]).rstrip())
    return imports, "\n\n\n".join(definitions)


def _top_names(text: str) -> set[str]:
    return {name for node in ast.parse(text).body for name in _bound_by(node)}


def _bound_by(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {binding(node, alias)[0] for alias in node.names}
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}


def _with_project_on_the_path(path: str, text: str, files: ProjectFiles, folders: list[str]) -> str:
    """Only for a module of the project that its own tests do not show to be importable."""
    theirs = [files.text(test) for test in files.python if is_test_file(test) and test in files.stored]
    if any(map(has_fixtures, _conftests(path, files))):
        return text
    known = {found.module.partition(".")[0] for test in theirs if "sys.path" not in test for found in imports_in(test)}
    new = {found.module.partition(".")[0] for found in imports_in(text)} - known
    roots = [str(PurePosixPath(folder, name)) for folder in folders for name in new if name]
    if not any(module.startswith((f"{root}.py", f"{root}/")) for root in roots for module in files.python):
        return text
    body = ast.parse(text).body
    opening = [node for node in body if getattr(node, "module", "") == "__future__"] or body[:1]
    is_heading = isinstance(opening[-1], ast.Expr) or getattr(opening[-1], "module", "") == "__future__"
    at, lines = opening[-1].end_lineno if is_heading else 0, split_lines(text)
    root = f"Path(__file__).resolve().parents[{len(PurePosixPath(path).parts) - 1}]"
    setting = f"sys.path[:0] = [str({root} / folder) for folder in {json.dumps(folders, ensure_ascii=False)}]"
    return "".join([*lines[:at], f"import sys\nfrom pathlib import Path\n\n{setting}\n\n", *lines[at:]])


def _conftests(test: str, files: ProjectFiles) -> list[str]:
    paths = [str(folder / "conftest.py") for folder in PurePosixPath(test).parents]
    return [files.text(path) for path in paths if path in files]


def has_fixtures(conftest: str) -> bool:
    """Whether this is the conftest.py of an earlier delivery."""
    return _TEMPLATE.partition("\n")[0] in conftest
