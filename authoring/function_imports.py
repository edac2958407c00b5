"""A tiny model invents imports that it never uses, and forgets those that it does.

The rules would mend only the best draft, and only for a crash in its own run, which calls none of its functions.
"""

import ast
from collections.abc import Collection
from copy import deepcopy

from pyflakes.checker import Checker
from pyflakes.messages import UndefinedName

from ..repair.rules.mechanical import usual_import
from ..source.source import Source, binding
from ..state.attempt import Attempt
from ..workspace.files import ProjectFiles


def with_mended_imports(files: ProjectFiles, functions: Collection[str], replacing: Attempt | None) -> ProjectFiles:
    """A name that is missing comes from where the draft before it took it, or else from its usual place."""
    path = files.project.entry_point
    source = Source(files.text(path))
    earlier = _imports(Source(replacing.project.files.get(path, "") if replacing else ""))
    messages = Checker(deepcopy(source.tree)).messages  # it writes on the tree, which is shared
    missing = dict.fromkeys(str(found.message_args[0]) for found in messages if isinstance(found, UndefinedName))
    lines = [line for name in missing if (line := earlier.get(name) or usual_import(name, source))]
    used = {node.id for node in source.nodes if isinstance(node, ast.Name)}.union(functions)
    unused = {origin.partition(".")[0] for name, origin in source.aliases.items() if name not in used}
    if not (lines or unused):
        return files
    from ..source import editing  # LibCST takes long to load

    text = source.text
    for module in sorted(unused):
        text = editing.without_unused_imports(text, module, exported=functions)
    for line in lines:
        text = editing.with_import(text, line)
    return files.with_text({path: text})


def _imports(source: Source) -> dict[str, str]:
    """For each imported name, a statement that imports only that."""
    lines = {}
    for statement in source.imports:
        for alias in statement.names:
            alone: ast.stmt = ast.Import([alias])
            if isinstance(statement, ast.ImportFrom):
                alone = ast.ImportFrom(statement.module, [alias], statement.level)
            lines[binding(statement, alias)[0]] = ast.unparse(alone)
    return lines
