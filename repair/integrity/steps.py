"""A program as a flat list of statements, and what each one does."""

import ast
from collections.abc import Iterator, Sequence

from ...state.text import shorten

MESSAGES = {"print", "pprint", "echo", "print_exc", "print_help", "debug", "info", "warning", "error", "exception"}
_EXITS = {"exit", "quit", "_exit", "SystemExit"}
INPUTS = {"input", "raw_input", "getpass", "argv", "stdin", "environ", "getenv", "parse_args"}
_WAITS = {"show", "sleep", "pause", "wait", "waitKey", "mainloop", "serve_forever", "run_forever", "Tk", "breakpoint"}
_SET_UP = {"use", "set_option", "set_style", "filterwarnings", "setlocale", "setdefaultencoding", "reload", "chdir"}
_SET_UP |= {"basicConfig", "getLogger", "close", "flush", "grid", "tight_layout", "load_dotenv"}
_CONVERSIONS = {"str", "repr", "format", "int", "float", "list", "decode", "encode", "item", "tolist", "copy", "type"}
_CONTAINERS = {"dict", "set", "tuple", "bytes", "DataFrame", "Series", "array", "zeros", "new", "dumps"}
_IDLE = MESSAGES | INPUTS | _EXITS | _WAITS | _SET_UP | _CONVERSIONS | _CONTAINERS
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")


def name_of(node: ast.AST | None) -> str:
    """The last name in `a`, `a.b` or `a.b()`."""
    if isinstance(node, ast.Call):
        node = node.func
    return getattr(node, "id", None) or getattr(node, "attr", "")


def is_literal(node: ast.AST) -> bool:
    if isinstance(node, ast.Call) and name_of(node) in _CONTAINERS | {"str", "int", "float"}:
        return all(map(is_literal, [*node.args, *node.keywords]))
    return not isinstance(node, ast.Name) and all(map(is_literal, ast.iter_child_nodes(node)))


def _is_operation(node: ast.AST) -> bool:
    if isinstance(node, ast.BinOp):
        return not any(isinstance(getattr(side, "value", None), str) for side in (node.left, node.right))
    return isinstance(node, ast.Compare | ast.comprehension | ast.Subscript)


class Step:
    """One statement, without the statements nested in it."""

    def __init__(self, path: str, node: ast.stmt, parents: Sequence["Step"]) -> None:
        self.path, self.node, self.parents, self.line = path, node, parents, node.lineno
        self.text = ast.unparse(node).partition("\n")[0]
        self.quoted = f"`{shorten(self.text.rstrip(':'), 80)}`"
        nested = [child for block in _BLOCKS for child in getattr(node, block, [])]
        self.parts = [part for child in ast.iter_child_nodes(node) if child not in nested for part in ast.walk(child)]
        self.calls = [part for part in self.parts if isinstance(part, ast.Call)]
        self.names = set(map(name_of, self.parts)) - {""}
        self.constants = [part.value for part in self.parts if isinstance(part, ast.Constant)]
        variables = [part for part in self.parts if isinstance(part, ast.Name)]
        self.binds = {name.id for name in variables if isinstance(name.ctx, ast.Store)}
        self.reads = {name.id for name in variables if isinstance(name.ctx, ast.Load)}
        self.value = node.value if isinstance(node, ast.Assign | ast.AnnAssign | ast.Return) else None
        self.gives_literal = self.value is not None and is_literal(self.value)
        self.defines = node.name if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else ""
        self.function: str = next((step.defines for step in reversed(parents) if step.defines), "")
        self.prints = bool(self.names & MESSAGES) or {"stdout", "write"} <= self.names
        self.waits = any(name_of(call) in _WAITS for call in self.calls) or {"app", "run"} <= self.names
        exits = self.is_a(ast.Expr, ast.Raise) and [name_of(call) in _EXITS for call in self.calls] == [True]
        self.exits_cleanly = exits and self.text.endswith(("()", "(0)", "(None)"))
        self.fails = (exits or self.is_a(ast.Raise)) and not self.exits_cleanly
        self.leaves = self.exits_cleanly or self.is_a(ast.Return, ast.Break, ast.Continue)

    def is_a(self, *kinds: type) -> bool:
        return isinstance(self.node, kinds)

    @property
    def uses_data(self) -> bool:
        return bool(self.reads - MESSAGES - _EXITS) and not (
            self.is_a(ast.If) or self.exits_cleanly or self.gives_literal
        )

    @property
    def works(self) -> bool:
        """Whether it computes or acts, as messages, conversions, set-up, checks and conditions do not."""
        if self.defines or self.waits or self.is_a(ast.If, ast.While, ast.Assert, ast.Raise):
            return False
        if self.gives_literal:
            return isinstance(self.node, ast.Assign) and isinstance(self.node.targets[0], ast.Subscript)
        if self.is_a(ast.AugAssign) or any(name_of(call) not in _IDLE for call in self.calls):
            return True
        if self.is_a(ast.Assign) and not self.binds:
            return True  # It stores into an item or an attribute.
        return not self.names & INPUTS and any(map(_is_operation, self.parts))


def steps_in(path: str, block: Sequence[ast.stmt], parents: Sequence[Step] = ()) -> Iterator[Step]:
    """Without dead code, which Python does not compile and coverage.py therefore does not report."""
    for node in block:
        if isinstance(node, ast.match_case):
            yield from steps_in(path, node.body, parents)
            continue
        step = Step(path, node, parents)
        yield step
        is_switched_off = step.text.startswith(("if False:", "if False and", "if 0:", "while False:"))
        for name in _BLOCKS:
            if not (is_switched_off and name == "body"):
                yield from steps_in(path, getattr(node, name, []), [*parents, step])
        if step.leaves:
            return
