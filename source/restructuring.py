"""Changes to old tests that are more than one expression for another. Each keeps what runs, and in what order."""

import ast
from collections.abc import Collection, Mapping, Sequence
from typing import Any, cast

import libcst as cst

from .layout import fitted
from .patterns import dotted, keywords, positional
from .reimporting import with_import
from .scopes import Tree, tree_of

_SETUPS = ("setup", "setUp", "setup_method", "teardown", "tearDown", "teardown_method")


class _Change(cst.CSTTransformer):
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._modules: set[str] = set()

    def _means(self, node: cst.CSTNode, *names: str) -> bool:
        return not self._tree.meanings(node).isdisjoint(names)

    def _using(self, module: str) -> str:
        if self._tree.source.aliases.get(module) != module:
            self._modules.add(module)
        return module

    def _code(self, node: cst.CSTNode) -> str:
        return self._tree.module.code_for_node(node)

    @classmethod
    def of(cls, text: str, *arguments: Any) -> str:
        tree = tree_of(text)
        if tree is None:
            return text
        change = cls(tree, *arguments)
        module = tree.module.visit(change)
        for name in sorted(change._modules):
            module = with_import(module, f"import {name}")
        return module.code


class NoseDecorators(_Change):
    def leave_FunctionDef(self, original_node: cst.FunctionDef, updated_node: cst.FunctionDef) -> Any:
        return self._undecorated(original_node, updated_node)

    def leave_ClassDef(self, original_node: cst.ClassDef, updated_node: cst.ClassDef) -> Any:
        return self._undecorated(original_node, updated_node)

    def _undecorated(self, original: cst.FunctionDef | cst.ClassDef, node: cst.FunctionDef | cst.ClassDef) -> Any:
        """From the innermost decorator outwards."""
        kept: list[cst.Decorator] = []
        after: list[cst.BaseStatement] = []
        for decorator in reversed(original.decorators):
            call = decorator.decorator
            if self._means(call, "nose.tools.nottest", "nose.tools.istest"):
                is_test = self._means(call, "nose.tools.istest")
                after.append(cst.parse_statement(f"{node.name.value}.__test__ = {is_test}"))
            elif isinstance(call, cst.Call) and self._means(call.func, "nose.plugins.attrib.attr"):
                kept[:0] = self._marks(call) or [decorator]
            elif isinstance(call, cst.Call) and isinstance(node, cst.FunctionDef) and (body := self._body(call, node)):
                node = node.with_changes(body=body)
            else:
                kept.insert(0, decorator)
        return cst.FlattenSentinel([node.with_changes(decorators=kept), *after])

    def _marks(self, call: cst.Call) -> list[cst.Decorator]:
        names = [argument.keyword.value for argument in call.args if argument.keyword]
        strings = (argument.value for argument in positional(call))
        names += [string.raw_value for string in strings if isinstance(string, cst.SimpleString)]
        # These are pytest's own, and would change whether the test runs.
        if len(names) != len(call.args) or not all(map(str.isidentifier, names)) or {"skip", "xfail"} & set(names):
            return []
        return [cst.Decorator(cst.parse_expression(f"{self._using('pytest')}.mark.{name}")) for name in names]

    def _body(self, call: cst.Call, function: cst.FunctionDef) -> cst.BaseSuite | None:
        """With what the decorator did written into it."""
        statements = _statements(function.body)
        docstring = [] if function.get_docstring() is None else [statements.pop(0)]
        if not statements or any(argument.star for argument in call.args):
            return None
        block = cst.IndentedBlock([statements[0].with_changes(leading_lines=[]), *statements[1:]])
        new: list[cst.BaseStatement] = []
        if self._means(call.func, "nose.tools.raises") and call.args:
            errors = ", ".join(self._code(argument.value) for argument in call.args)
            raises = f"{self._using('pytest')}.raises({errors if len(call.args) == 1 else f'({errors})'})"
            new = [cst.With([cst.WithItem(cst.parse_expression(raises))], block)]
        elif self._means(call.func, "nose.tools.with_setup", "nose.with_setup"):
            given = dict(zip(("setup", "teardown"), (arg.value for arg in positional(call)), strict=False))
            calls = {
                name: cst.SimpleStatementLine([cst.Expr(cst.Call(fitted(value, call)))])
                for name, value in (given | keywords(call)).items()
                if dotted(value) != "None"
            }
            new = [calls["setup"]] if "setup" in calls else []
            if "teardown" in calls:
                new.append(cst.Try(block, finalbody=cst.Finally(cst.IndentedBlock([calls["teardown"]]))))
            else:
                new += block.body
        else:
            return None
        new[0] = new[0].with_changes(leading_lines=getattr(statements[0], "leading_lines", []))
        return _with_statements(function.body, [*docstring, *new])


def _statements(suite: cst.BaseSuite) -> list[cst.BaseStatement]:
    if isinstance(suite, cst.SimpleStatementSuite):
        return [cst.SimpleStatementLine(suite.body, trailing_whitespace=suite.trailing_whitespace)]
    return list(cast(cst.IndentedBlock, suite).body)


def _with_statements(suite: cst.BaseSuite, statements: Sequence[cst.BaseStatement]) -> cst.BaseSuite:
    return (
        suite.with_changes(body=statements) if isinstance(suite, cst.IndentedBlock) else cst.IndentedBlock(statements)
    )


class NoseFixtures(_Change):
    """Renames them, and the calls that one makes to another. `classes` have such a method in any file."""

    def __init__(self, tree: Tree, names: Mapping[int, str], classes: Collection[str]) -> None:
        super().__init__(tree)
        self._names, self._classes = names, classes
        self._holders: list[cst.ClassDef] = []
        self._references: dict[cst.CSTNode, str] = {}

    def visit_ClassDef(self, node: cst.ClassDef) -> None:
        self._holders.append(node)

    def leave_ClassDef(self, original_node: cst.ClassDef, updated_node: cst.ClassDef) -> cst.ClassDef:
        self._holders.pop()
        return updated_node

    def leave_FunctionDef(self, original_node: cst.FunctionDef, updated_node: cst.FunctionDef) -> Any:
        name = self._names.get(self._tree.lines(original_node).start)
        is_collected = name and (not self._holders or self._holders[-1].name.value in self._classes)
        return updated_node.with_changes(name=cst.Name(name)) if name and is_collected else updated_node

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.Name:
        if original_node.value in _SETUPS and original_node in self._references:
            return cst.Name(self._references[original_node])
        return updated_node

    def visit_Module(self, node: cst.Module) -> None:
        scope = self._tree.scope(node)
        for function in node.body:
            name = self._names.get(self._tree.lines(function).start)
            if name and scope and isinstance(function, cst.FunctionDef):
                uses = (use for found in scope[function.name.value] for use in found.references)
                self._references |= {use.node: name for use in uses}

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> cst.Attribute:
        name, owner = original_node.attr.value, original_node.value
        is_own = dotted(owner) == "self" or (isinstance(owner, cst.Call) and dotted(owner.func) == "super")
        holder = self._holders[-1].name.value if is_own and self._holders else (dotted(owner) or "").rpartition(".")[2]
        if name.lower() in ("setup", "teardown") and holder in self._classes:
            return updated_node.with_changes(attr=cst.Name(f"{name.lower()}_method"))
        return updated_node


class YieldTests(_Change):
    """`yield check, a, b` becomes the call that nose made of it, so the test keeps its id and every case.

    Not in a class that sets up or inherits, since nose did that anew for each case, nor where a case may skip the rest.
    """

    def visit_Module(self, node: cst.Module) -> None:
        self._lines: set[int] = set()
        source = self._tree.source
        if any("skip" in getattr(part, "id", getattr(part, "attr", "")).lower() for part in source.nodes):
            return
        functions = list(source.tree.body)
        for holder in source.tree.body:
            if isinstance(holder, ast.ClassDef) and set(map(ast.unparse, holder.bases)) <= {"object"}:
                sets_up = any(getattr(member, "name", "") in _SETUPS for member in holder.body)
                functions += [] if sets_up else holder.body
        for function in functions:
            if isinstance(function, ast.FunctionDef) and function.name.startswith("test"):
                self._lines |= _yielded_calls(function)

    def leave_Expr(self, original_node: cst.Expr, updated_node: cst.Expr) -> cst.Expr:
        value = updated_node.value.value if isinstance(updated_node.value, cst.Yield) else None
        if not isinstance(value, cst.BaseExpression) or self._tree.lines(original_node).start not in self._lines:
            return updated_node
        if not isinstance(value, cst.Tuple):
            return updated_node.with_changes(value=cst.Call(value))
        function, *given = value.elements
        arguments = [
            cst.Arg(part.value, star="*" if isinstance(part, cst.StarredElement) else "", comma=part.comma)
            for part in given
        ]
        call = cst.Call(function.value, arguments)
        return updated_node.with_changes(value=call.with_changes(func=fitted(function.value, call)))


def _yielded_calls(function: ast.FunctionDef) -> set[int]:
    """The lines of all its yields, or of none."""
    inner = [node for node in ast.walk(function) if isinstance(node, ast.FunctionDef | ast.Lambda)][1:]
    others = {part for node in inner for part in ast.walk(node)}
    own = [node for node in ast.walk(function) if node not in others]
    lines = []
    for node in own:
        match node:
            case ast.Expr(ast.Yield(ast.Name() | ast.Attribute() | ast.Tuple([ast.Name() | ast.Attribute(), *_]))):
                lines.append(node.lineno)
    is_fixture = any("fixture" in ast.unparse(decorator) for decorator in function.decorator_list)
    yields = [node for node in own if isinstance(node, ast.Yield | ast.YieldFrom)]
    return set(lines) if len(lines) == len(yields) and not is_fixture else set()


class RecordedWarnings(_Change):
    """`pytest.warns(None)` recorded every warning, and asserted nothing."""

    def leave_With(self, original_node: cst.With, updated_node: cst.With) -> cst.With:
        *others, last = original_node.items
        call = last.item
        if not isinstance(call, cst.Call) or not self._means(call.func, "pytest.warns"):
            return updated_node
        if [dotted(argument.value) for argument in call.args] != ["None"]:
            return updated_node
        recorder = cst.parse_expression(f"{self._using('warnings')}.catch_warnings(record=True)")
        statements = [cst.parse_statement('warnings.simplefilter("always")'), *_statements(updated_node.body)]
        items = [*others, last.with_changes(item=recorder)]
        return updated_node.with_changes(items=items, body=_with_statements(updated_node.body, statements))


class MarkedParameters(_Change):
    """`pytest.mark.xfail(value)` among parameters becomes `pytest.param(value, marks=pytest.mark.xfail)`."""

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        if not self._means(original_node.func, "pytest.mark.parametrize") or len(positional(updated_node)) < 2:
            return updated_node
        names, table = (argument.value for argument in positional(updated_node)[:2])
        if not isinstance(table, cst.List | cst.Tuple):
            return updated_node
        has_several = not isinstance(names, cst.SimpleString) or "," in names.raw_value.strip(", ")
        rows = [row.with_changes(value=self._row(row.value, has_several)) for row in table.elements]
        return cast(cst.Call, updated_node.deep_replace(table, table.with_changes(elements=rows)))

    def _row(self, row: cst.BaseExpression, has_several: bool) -> cst.BaseExpression:
        if not isinstance(row, cst.Call) or not self._code(row.func).startswith("pytest.mark.") or not positional(row):
            return row
        value = positional(row)[-1]
        others = [
            argument.with_changes(comma=cst.MaybeSentinel.DEFAULT) for argument in row.args if argument is not value
        ]
        mark = cst.Call(row.func, others) if others else row.func
        values = self._code(value.value)
        if has_several and isinstance(value.value, cst.Tuple | cst.List):
            values = ", ".join(self._code(element.value) for element in value.value.elements)
        elif has_several:
            values = f"*{values}"
        return cst.parse_expression(f"pytest.param({values}, marks={self._code(mark)})")
