"""Other faults that have one safe repair. LibCST takes long to load, so it waits until a rule applies."""

import ast
import copy
import re
import sys
from collections.abc import Iterator
from pathlib import PurePosixPath

from ...source.source import Source, binding, dotted
from ...state.replies import Edit, FeedbackResult
from ...state.text import encoding_of, source_encoding
from .calls import calls_at
from .case import Case, Proposal

_USUAL_IMPORTS = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "plt": "import matplotlib.pyplot as plt",
    "sns": "import seaborn as sns",
    "Path": "from pathlib import Path",
    "Counter": "from collections import Counter",
    "defaultdict": "from collections import defaultdict",
    "dataclass": "from dataclasses import dataclass",
    "timedelta": "from datetime import timedelta",
    "Decimal": "from decimal import Decimal",
}
_IMAGES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
_NOT_FOR_JSON = re.compile(r"Object of type (u?int\d+|float\d+|bool_?|ndarray) is not JSON serializable")
_NO_SUCH_FOLDER = re.compile(r"(?:No such file or directory: '(.+)/[^/]+|non-existent directory: '(.+))'$")
_WRITES = re.compile(
    r"""open\(.*["'][wax]b?\+?["']|\.(write_text|write_bytes|save\w*|to_(csv|json|excel|parquet|html))\("""
)


def missing_import(case: Case) -> Iterator[Proposal]:
    undefined = re.match(r"name '(\w+)' is not defined", case.crash.message)
    if not undefined or case.place is None or (name := undefined[1]) in case.source.defined_names():
        return
    if line := usual_import(name, case.source, is_own_module=f"{name}.py" in case.files):
        from ...source import editing

        text = editing.with_import(case.source.text, line)
        yield case.editing(f"{name} is used but never imported", {case.place.path: text})


def usual_import(name: str, source: Source, is_own_module: bool = False) -> str | None:
    is_module = name in sys.stdlib_module_names or is_own_module
    used_as_module = any(isinstance(node, ast.Attribute) and dotted(node.value) == name for node in source.nodes)
    return _USUAL_IMPORTS.get(name) or (f"import {name}" if is_module and used_as_module else None)


def circular_import(case: Case) -> Iterator[Proposal]:
    """An import that only functions use can wait until they run, when both modules are whole."""
    if "partially initialized module" not in case.crash.message:
        return
    for frame in reversed(case.diagnosis.failure.frames):
        source = Source(case.files.text(frame.path))
        statement = source.statement_at(frame.line)
        if isinstance(statement, ast.Import | ast.ImportFrom) and (users := _only_used_in_functions(source, statement)):
            from ...source import editing

            text = editing.with_lines_before(source.text, list(map(_after_docstring, users)), ast.unparse(statement))
            moved_down = sum(user.lineno < statement.lineno for user in users)
            text = editing.without_statement(text, ast.increment_lineno(copy.deepcopy(statement), moved_down))
            cause = f"{frame.path} is part of an import cycle, so its import moves into the functions that use it"
            yield case.editing(cause, {frame.path: text})


def _after_docstring(function: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.stmt:
    return function.body[1] if ast.get_docstring(function) and len(function.body) > 1 else function.body[0]


def _only_used_in_functions(
    source: Source, statement: ast.Import | ast.ImportFrom
) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    names = {binding(statement, alias)[0] for alias in statement.names}
    uses = {node for node in source.nodes if isinstance(node, ast.Name) and node.id in names}
    users = []
    for function in source.nodes:
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            inside = uses & {node for part in function.body for node in ast.walk(part)}
            if inside:
                users.append(function)
            uses -= inside
    return [] if uses or names & source.defined_names() else users


def array_values_in_json(case: Case) -> Iterator[Proposal]:
    """NumPy's numbers and arrays become the equal Python values."""
    if case.place is None or not _NOT_FOR_JSON.match(case.crash.message):
        return
    for call in calls_at(case.source, case.place.line):
        if case.source.qualified(call.func) in ("json.dump", "json.dumps"):
            from ...source import editing

            text = editing.with_keyword(case.source.text, call, "default", "lambda value: value.tolist()")
            yield case.editing("json cannot write NumPy values until they are converted", {case.place.path: text})


def missing_output_folder(case: Case) -> Iterator[Proposal]:
    place, missing = case.place, _NO_SUCH_FOLDER.search(case.crash.message)
    if not (place and missing and _WRITES.search(case.diagnosis.failure.source_line)):
        return
    folder, statement = missing[1] or missing[2], case.source.statement_at(place.line)
    if statement and not folder.startswith(("/", "..", "<")) and PurePosixPath(folder).parts[0] in case.source.text:
        from ...source import editing

        text = editing.with_lines_before(case.source.text, [statement], f"os.makedirs({folder!r}, exist_ok=True)")
        if case.source.aliases.get("os") != "os":
            text = editing.with_import(text, "import os")
        yield case.editing(f"the folder {folder} must exist before a file is written into it", {place.path: text})


def unreadable_source(case: Case) -> Iterator[Proposal]:
    """Python reads neither UTF-16 nor UTF-32."""
    said = f"{case.crash.exception}: {case.crash.message} {case.diagnosis.failure.summary}"
    if not re.search(r"Non-UTF-8 code|null bytes|SyntaxError: \(unicode error\) 'utf-8'", said):
        return
    edits = []
    for path in case.dependencies.files_in_use():
        body = case.files[path]
        if not source_encoding(body) and (codec := encoding_of(body)).startswith(("utf-16", "utf-32")):
            # Deleting it first drops its old encoding.
            edits += [Edit(path=path, action="delete"), Edit(path=path, action="create", replace=body.decode(codec))]
    if edits:
        yield Proposal(FeedbackResult(root_cause="Python cannot read the source as it is saved", edits=edits))


def figure_never_saved(case: Case) -> Iterator[Proposal]:
    """One expected image is missing, and one figure is shown on a screen that is not there."""
    missing = [check.criterion.subject for check in case.attempt.unmet if check.criterion.kind == "file"]
    images = [name for name in missing if name.endswith(_IMAGES)]
    if case.attempt.stage != "finished" or len(images) != 1 or "/" in images[0]:
        return
    shows = [(path, *found) for path in case.files.python for found in _shows(case.files.text(path))]
    if len(shows) == 1:
        path, source, statement, pyplot = shows[0]
        from ...source import editing

        text = editing.with_lines_before(source.text, [statement], f"{pyplot}.savefig({images[0]!r})")
        yield case.editing(f"the figure is shown but never saved as {images[0]}", {path: text})


def _shows(text: str) -> Iterator[tuple[Source, ast.stmt, str]]:
    """Each statement that shows a figure, and what it calls pyplot."""
    source = Source(text)
    for statement in source.nodes:
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(pyplot, "show") as function)):
                if source.qualified(function) == "matplotlib.pyplot.show":
                    yield source, statement, ast.unparse(pyplot)
