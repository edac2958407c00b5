"""What starting a project runs: the code that its entry point gets to, and the words of its command."""

import ast
import shlex

from ..source.imports import imports_in, reachable
from ..source.syntax import nodes, top_statements
from ..state.execution import Execution, Remark, RemarkKind
from ..workspace.files import ProjectFiles
from .kind import Tryout

_SERVER_MODULES = {"socketserver", "http.server", "xmlrpc.server", "wsgiref.simple_server"}
_SHELL_SIGNS = set("|&;<>()$`*?~\n")


def python_arguments(tryout: Tryout) -> list[str] | None:
    """What follows `python`, with the user's own arguments. None for a command that needs a shell."""
    command = tryout.program.command
    if not command:
        return tryout.start
    words = shlex.split(command)
    if len(words) < 2 or words[0] not in ("python", "python3") or not _SHELL_SIGNS.isdisjoint(command):
        return None
    return words[1:] if words[1] == "-m" or words[1].removeprefix("./") in tryout.files else None


def with_remark(execution: Execution, kind: RemarkKind, text: str) -> Execution:
    return execution.model_copy(update={"remarks": [*execution.remarks, Remark(kind=kind, text=text)]})


def launched_code(files: ProjectFiles, entry_point: str) -> list[ast.AST]:
    """The nodes of the entry point and of what it imports, without what a module does only as a program."""
    if entry_point not in files:
        return []
    found = nodes(files.text(entry_point))
    borrowed = {node.attr for node in found if isinstance(node, ast.Attribute)}
    borrowed.update(name for one in imports_in(files.text(entry_point)) for name in one.names)
    for path in reachable(files, [entry_point])[1:]:
        body = statements_of(files, path)
        guards = [statement for statement in body if is_main_guard(statement)]
        started = {called(node) for guard in guards for node in ast.walk(guard)}
        own_mains = {node.name for node in body if isinstance(node, ast.FunctionDef)} & started - borrowed
        for statement in body:
            is_own_main = isinstance(statement, ast.FunctionDef) and statement.name in own_mains
            if statement not in guards and not is_own_main:
                found += ast.walk(statement)
    return found


def statements_of(files: ProjectFiles, path: str) -> list[ast.stmt]:
    return top_statements(files.text(path)) if path in files else []


def is_main_guard(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"


def called(node: ast.AST) -> str:
    """The last name of what a call calls, and "" for any other node."""
    match node:
        case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def imported_packages(code: list[ast.AST]) -> set[str]:
    modules = [alias.name for node in code if isinstance(node, ast.Import) for alias in node.names]
    modules += [node.module or "" for node in code if isinstance(node, ast.ImportFrom) and not node.level]
    return {module.partition(".")[0] for module in modules}


def opens_a_port(source: str) -> bool:
    imported = {f"{found.module}.{name}" for found in imports_in(source) for name in found.names}
    imported |= {found.module for found in imports_in(source)}
    calls = set(map(called, nodes(source)))
    binds = "socket" in imported and "bind" in calls
    return bool(binds or imported & _SERVER_MODULES or calls & {"create_server", "start_server"})
