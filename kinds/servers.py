"""What a project's syntax says about its HTTP server: whether it has one, and how that is started."""

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from ..source.imports import imports_in, reachable
from ..source.syntax import nodes
from ..source.testcases import Function
from ..state.paths import is_test_file
from ..workspace.files import ProjectFiles
from .launching import called, is_main_guard, statements_of

PORT = "{port}"

_INTERFACES = {
    "Flask": "flask",
    "FastAPI": "asgi",
    "Starlette": "asgi",
    "Quart": "asgi",
    "Litestar": "asgi",
    "get_asgi_application": "asgi",
    "Bottle": "wsgi",
    "get_wsgi_application": "wsgi",
}
_APP_NAMES = ("app", "application")
_FACTORIES = ("create_app", "make_app")
_SERVING_CALLS = ("serve_forever", "web.run_app", "run_simple", "uvicorn.run", "waitress.serve", "bottle.run")
_SERVERS = {"cheroot", "gevent", "granian", "gunicorn", "hypercorn", "uvicorn", "waitress", "wsgiref"}
_HTTP_LIBRARIES = {"aiohttp", "bottle", "fastapi", "flask", "litestar", "quart", "starlette", "werkzeug", *_SERVERS}
_USUAL_NAMES = ("manage.py", "main.py", "app.py", "server.py", "wsgi.py", "asgi.py")


@dataclass(frozen=True)
class Launch:
    arguments: list[str]
    """What follows `python`. PORT stands for the port."""
    variables: dict[str, str] = field(default_factory=dict)
    preparation: list[str] = field(default_factory=list)
    """What follows `python` in a command that must run first."""
    packages: list[str] = field(default_factory=list)


def launch_of(files: ProjectFiles, entry_point: str) -> Launch:
    if _is_django(files, entry_point):
        migrate = [entry_point, "migrate", "--run-syncdb"] if _database_settings(files) else []
        return Launch([entry_point, "runserver", f"127.0.0.1:{PORT}", "--noreload"], preparation=migrate)
    interface, name = _app_in(files, entry_point)
    if not name or _may_serve(files, entry_point):
        return Launch([entry_point])
    if interface == "flask":
        app = entry_point if name in _FACTORIES else f"{entry_point}:{name}"
        return Launch(["-m", "flask", "run", "--port", PORT], {"FLASK_APP": app})
    folder, module = _as_a_module(files, entry_point)
    arguments = ["-m", "uvicorn", f"{module}:{name}", "--port", PORT]
    if folder != ".":
        arguments += ["--app-dir", folder]
    if name in _FACTORIES:
        arguments.append("--factory")
    if interface == "wsgi":
        arguments += ["--interface", "wsgi"]
    return Launch(arguments, packages=["uvicorn"])


def server_in(files: ProjectFiles, entry_point: str) -> str | None:
    """The entry point, if the project is surely a server."""
    if entry_point:
        return entry_point if _is_a_server(files, entry_point) else None
    if files.is_packaged and "manage.py" not in files and any(map(is_test_file, files.python)):
        return None  # it may be a library, with an application as its example
    for name in _USUAL_NAMES:
        paths = [path for path in files.python if PurePosixPath(path).name == name and path.count("/") <= 2]
        servers = [path for path in paths if not is_test_file(path) and _is_a_server(files, path)]
        if len(servers) == 1:
            return servers[0]
    return None


def called_in(files: ProjectFiles, paths: Iterable[str]) -> set[str]:
    """The last part of each name that is called."""
    return {called(node) for path in paths for node in nodes(files.text(path)) if isinstance(node, ast.Call)}


def _is_a_server(files: ProjectFiles, path: str) -> bool:
    if _is_django(files, path):
        # No other database is there in the sandbox.
        return all("backends.sqlite3" in text for text in _database_settings(files))
    used = reachable(files, [path])
    imported = {found.module for one in used for found in imports_in(files.text(one))}
    if "http.server" not in imported and _HTTP_LIBRARIES.isdisjoint(name.partition(".")[0] for name in imported):
        return False
    calls = _calls_on_start(files, path)
    if _any_serves(calls, files, path):
        return True
    # A script may use its own application through a test client, and end.
    if _has_main_block(files, path) or called_in(files, [path]) & {"test_client", "TestClient", "Thread", "Process"}:
        return False
    return bool(_app_in(files, path)[1]) and "print" not in map(called, calls)


def _calls_on_start(files: ProjectFiles, path: str) -> list[ast.Call]:
    used = reversed(reachable(files, [path]))
    functions = {node.name: node for one in used for node in statements_of(files, one) if isinstance(node, Function)}
    return list(_sure_calls(statements_of(files, path), functions))


def _sure_calls(statements: list[ast.stmt], functions: dict[str, Function]) -> Iterator[ast.Call]:
    """Those that no condition guards. Each of `functions` is followed once, and is then taken out."""
    for statement in statements:
        if isinstance(statement, ast.With | ast.AsyncWith | ast.Try) or is_main_guard(statement):
            yield from _sure_calls(vars(statement)["body"], functions)
        elif isinstance(statement, ast.Expr | ast.Assign | ast.Return | ast.Raise):
            for call in ast.walk(statement):
                if isinstance(call, ast.Call) and called(call) in ("Thread", "Process"):
                    break
                if isinstance(call, ast.Call):
                    yield call
                    if function := functions.pop(called(call), None):
                        yield from _sure_calls(function.body, functions)


def _may_serve(files: ProjectFiles, path: str) -> bool:
    """Whether running it starts a server. What only another module's main block does is not run."""
    if not _has_main_block(files, path):
        return _any_serves(_calls_on_start(files, path), files, path)
    if any(found.module.partition(".")[0] in _SERVERS for found in imports_in(files.text(path))):
        return True
    statements = list(statements_of(files, path))
    for other in reachable(files, [path])[1:]:
        statements += [statement for statement in statements_of(files, other) if not is_main_guard(statement)]
    calls = [node for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Call)]
    return _any_serves(calls, files, path)


def _any_serves(calls: list[ast.Call], files: ProjectFiles, path: str) -> bool:
    used = reachable(files, [path])
    imports = [found for one in used for found in imports_in(files.text(one))]
    full_names = {name: f"{found.module}.{name}" for found in imports for name in found.names}
    names = {ast.unparse(call.func) for call in calls}
    if any(full_names.get(name, name).endswith(_SERVING_CALLS) for name in names):
        return True
    if called_in(files, used).isdisjoint(_INTERFACES):
        return False  # what is called `app` is something else
    owners = [name.removesuffix(".run") for name in names if name.endswith(".run")]
    apps = {*_APP_NAMES, "socketio", _app_in(files, path)[1]}
    return any(owner.rpartition(".")[2] in apps or owner.startswith(_FACTORIES) for owner in owners)


def _app_in(files: ProjectFiles, path: str) -> tuple[str, str]:
    """The interface and the name of a module's application or its factory. Empty if it has none."""
    body, names = statements_of(files, path), []
    for statement in body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=value) | ast.AnnAssign(ast.Name(id=name), _, value):
                if name in _APP_NAMES or (isinstance(value, ast.Call) and called(value) in _INTERFACES):
                    names.append(name)
            case ast.ImportFrom(names=aliases) if not _has_main_block(files, path):
                names += [name for alias in aliases if (name := alias.asname or alias.name) in _APP_NAMES]
            case ast.AsyncFunctionDef(name=name) if name in _APP_NAMES and len(statement.args.args) == 3:
                return "asgi", name
            case ast.FunctionDef(name=name) if name in _APP_NAMES and len(statement.args.args) == 2:
                return "wsgi", name
    names.sort(key=lambda name: name not in _APP_NAMES)
    names += [node.name for node in body if isinstance(node, ast.FunctionDef) and node.name in _FACTORIES]
    for one in reachable(files, [path]) if names else []:
        if makers := sorted(called_in(files, [one]) & _INTERFACES.keys()):
            return _INTERFACES[makers[0]], names[0]
    return "", ""


def _as_a_module(files: ProjectFiles, path: str) -> tuple[str, str]:
    """The folder to import it from, and its name there."""
    file = PurePosixPath(path)
    root = file.parent
    imports = imports_in(files.text(path))
    if any(found.level for found in imports):
        root = root.parent
    imported = {found.module.partition(".")[0] for found in imports}
    for folder in file.parents[:-1]:
        if folder.name in imported or (folder == root and f"{folder}/__init__.py" in files):
            root = folder.parent
    return root.as_posix(), ".".join(file.relative_to(root).with_suffix("").parts)


def _is_django(files: ProjectFiles, path: str) -> bool:
    is_named_so = PurePosixPath(path).name == "manage.py" and path in files
    return is_named_so and "execute_from_command_line" in called_in(files, [path])


def _database_settings(files: ProjectFiles) -> list[str]:
    texts = [files.text(path) for path in files.python if "settings" in path and not is_test_file(path)]
    return [text for text in texts if '"ENGINE"' in text or "'ENGINE'" in text or "dj_database_url" in text]


def _has_main_block(files: ProjectFiles, path: str) -> bool:
    return any(map(is_main_guard, statements_of(files, path)))
