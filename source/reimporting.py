"""Keeping a file's imports in step with a rewrite. Each stays in the block where it was."""

import ast
import builtins
import sys
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import cast

import libcst as cst
from libcst import metadata

from .patterns import dotted, find_all
from .scopes import Binding, ImportStatement, Tree, module_of
from .source import Source


class Imports:
    """The changes to one file's imports, gathered while its code is rewritten."""

    def __init__(self, tree: Tree, exported: Collection[str]) -> None:
        self._tree = tree
        self._exported = exported
        self._taken = tree.source.defined_names() | tree.source.aliases.keys()
        self._replaced: dict[cst.ImportAlias, str] = {}
        """The import that takes the place of each, or nothing."""
        self._modules: dict[cst.CSTNode, str] = {}
        self._added: dict[ImportStatement | None, list[str]] = {}
        """By the import that they follow."""
        self.local_names: dict[cst.ImportAlias, str] = {}
        """For an import that follows a move, the name that its uses have from now on."""

    def follow(self, old: str, new: str) -> None:
        """Change the imports of something that has moved, and of what is inside it."""
        for binding in self._tree.bindings:
            if self._is_fallback_for(binding, new + binding.path.removeprefix(old)):
                self.local_names[binding.alias] = binding.name
            elif binding.path == old and binding.target == old:
                self._rebind(binding, new)
            elif isinstance(binding.statement, cst.Import) and f"{binding.path}.".startswith(f"{old}."):
                alias = f" as {binding.name}" if binding.alias.asname else ""
                self._replaced[binding.alias] = f"import {new}{binding.path.removeprefix(old)}{alias}"
        for statement in find_all(self._tree.module, cst.ImportFrom):
            if f"{module_of(statement)}.".startswith(f"{old}."):
                self._modules[statement] = new + module_of(statement).removeprefix(old)

    def _is_fallback_for(self, binding: Binding, new: str) -> bool:
        return any(other.path == new for other in self._tree.imports_of(binding.name, binding.scope))

    def _rebind(self, binding: Binding, new: str) -> None:
        parent, _, last = new.rpartition(".")
        is_in_a_class = parent and parent != binding.path.rpartition(".")[0] and not self._looks_like_module(parent)
        if self._needs_no_import(new) or is_in_a_class:
            self._replaced[binding.alias] = ""
            is_for_others = self._is_exported(binding) or binding.name not in _names_in(self._tree.source)
            if is_for_others and binding.name != new:
                value = self.spelling(new, binding.alias, binding, bare=True)
                self._add(binding.statement, f"{binding.name} = {value}")
            return
        has_it_already = any(other.target == new for other in self._tree.imports_of(last, binding.scope))
        keeps_its_name = (
            binding.alias.asname
            or self._is_exported(binding)
            or binding.name not in _names_in(self._tree.source)
            or len(self._tree.definitions(binding.name, binding.scope)) > 1
            or (last in self._taken and not has_it_already)
            or binding.name in _class_attributes(self._tree.source)
        )
        name = self.local_names[binding.alias] = binding.name if keeps_its_name else last
        line = f"from {parent} import {last}" if parent else f"import {last}"
        if name != last:
            self._replaced[binding.alias] = f"{line} as {name}"
        else:
            self._replaced[binding.alias] = "" if has_it_already else line

    def _needs_no_import(self, name: str) -> bool:
        is_own = name in self._tree.source.defined_names() and name not in sys.stdlib_module_names
        return is_own or hasattr(builtins, name) or name == "__file__"

    def _looks_like_module(self, name: str) -> bool:
        holder = name.split(".")[-2:]
        is_named_as_its_module = len(holder) == 2 and holder[0] == holder[1]  # datetime.datetime
        return self._imports_from(name) or (name.rpartition(".")[2].islower() and not is_named_as_its_module)

    def _imports_from(self, module: str) -> bool:
        return any(target.rpartition(".")[0] == module for target in self._tree.source.aliases.values())

    def _is_exported(self, binding: Binding) -> bool:
        return binding.name in self._exported and binding.scope is binding.scope.globals

    def spelling(self, name: str, place: cst.CSTNode, beside: Binding | None, bare: bool) -> str:
        """How `place` can write an absolute name, `bare` if it replaces a bare one. Adds the import that this needs."""
        parent, _, last = name.rpartition(".")
        if self._needs_no_import(name):
            return name
        if known := self._known_spelling(name, self._tree.scope(place)):
            return known
        after = beside.statement if beside else None
        suits_the_file = bare or self._imports_from(parent)
        if parent and suits_the_file and last not in self._taken and self._looks_like_module(parent):
            self._add(after, f"from {parent} import {last}")
            return last
        # `from a import b` serves whether b is a submodule or an object.
        package, _, holder = (parent or name).rpartition(".")
        line = f"from {package} import {holder}" if package else f"import {holder}"
        if holder in self._taken and self._tree.source.aliases.get(holder) != (parent or name):
            line, holder = f"{line} as {holder}_", f"{holder}_"
        self._add(after, line)
        return f"{holder}.{last}" if parent else holder

    def _known_spelling(self, name: str, scope: metadata.Scope | None) -> str | None:
        """Through an import that is in reach, where that surely loads it."""
        source, parent = self._tree.source, name.rpartition(".")[0]
        loaded = {source.qualified(node) for node in source.nodes if isinstance(node, ast.Attribute)}
        for binding in sorted(self._tree.bindings, key=lambda binding: -len(binding.target)):
            if binding not in self._tree.imports_of(binding.name, scope or binding.scope):
                continue
            if line := self._replaced.get(binding.alias):
                if f"{name}.".startswith(f"{line.removeprefix('import ')}."):
                    return name
            elif line is None and f"{name}.".startswith(f"{binding.target}."):
                inside = name.removeprefix(binding.target)
                is_in_a_class = inside[1:2].isupper() and inside.count(".") == 2
                if inside.count(".") < 2 or is_in_a_class or parent in loaded or parent == binding.path:
                    return binding.name + inside
        return None

    def _add(self, after: ImportStatement | None, line: str) -> None:
        if line not in self._added.setdefault(after, []):
            self._added[after].append(line)

    def drop_unused(self, rewritten: str) -> None:
        """Those that only the code before the rewrite used. A dotted one may be there for what loading it does."""
        unused = _names_in(self._tree.source) - _names_in(Source(rewritten))
        for binding in self._tree.bindings:
            is_wanted = self._is_exported(binding) or binding.alias in self.local_names
            was_only_loaded = binding.target != binding.path and self._tree.source.text.count(binding.path) == 1
            if binding.name in unused and not is_wanted and not was_only_loaded:
                self._replaced.setdefault(binding.alias, "")

    def drop(self, binding: Binding) -> None:
        self._replaced[binding.alias] = ""

    def applied(self, module: cst.Module) -> cst.Module:
        """`module` has the file's own import statements, in their order."""
        originals = find_all(self._tree.module, (cst.Import, cst.ImportFrom))
        changed = {statement: self._statements_for(statement) for statement in originals}
        for run in _runs_of_imports(self._tree.module):
            _join_new_imports(run, changed)
        module = module.visit(_Replacer(list(changed.values())))
        for line in self._added.get(None, []):
            module = with_import(module, line)
        return module

    def _statements_for(self, statement: ImportStatement) -> list[cst.BaseSmallStatement]:
        lines = [self._replaced.get(alias) for alias in _aliases(statement)]
        added = self._added.get(statement, [])
        if statement in self._modules:
            statement = statement.with_changes(module=cst.parse_expression(self._modules[statement]))
        if not added and all(line is None for line in lines):
            return [statement]
        aliases, others = [], []
        for alias, line in [*zip(_aliases(statement), lines, strict=True), *((None, line) for line in added)]:
            new = _small_statement(line) if line else None
            if alias and line is None:
                aliases.append(alias)
            elif isinstance(new, ImportStatement) and _can_join(new, statement, alias is not None):
                aliases.append(_aliases(new)[0].with_changes(comma=alias.comma) if alias else _aliases(new)[0])
            elif new:
                others.append(new)
        if not aliases:
            return others
        aliases[-1] = aliases[-1].with_changes(comma=_closing_comma(aliases[-1], _aliases(statement)[-1]))
        return [statement.with_changes(names=aliases), *others]


def _names_in(source: Source) -> set[str]:
    return {node.id for node in source.nodes if isinstance(node, ast.Name)}


def _class_attributes(source: Source) -> set[str]:
    """In a class's `url = url`, LibCST takes both names for the class's own."""
    members = (member for node in source.nodes if isinstance(node, ast.ClassDef) for member in node.body)
    return {name for member in members if isinstance(member, ast.Assign) for name in source.defined_names(member)}


def _aliases(statement: ImportStatement) -> Sequence[cst.ImportAlias]:
    return () if isinstance(statement.names, cst.ImportStar) else statement.names


def _small_statement(line: str) -> cst.BaseSmallStatement:
    return cast(cst.SimpleStatementLine, cst.parse_statement(line)).body[0]


def _can_join(new: ImportStatement, statement: ImportStatement, replaces: bool) -> bool:
    if isinstance(new, cst.ImportFrom) and isinstance(statement, cst.ImportFrom):
        return dotted(new.module or new) == module_of(statement)
    return replaces and type(new) is type(statement)


def _is_one_import(line: cst.CSTNode) -> bool:
    match line:
        case cst.SimpleStatementLine(body=[cst.Import() | cst.ImportFrom()]):
            return True
    return False


def _runs_of_imports(module: cst.Module) -> Iterator[list[cst.CSTNode]]:
    """Imports with nothing between them. One with a comment on its line keeps to itself."""
    for block in (module, *find_all(module, cst.IndentedBlock)):
        body = cast(cst.IndentedBlock, block).body
        for are_imports, group in groupby(body, _is_one_import):
            if are_imports:
                lines = cast(Iterator[cst.SimpleStatementLine], group)
                yield [line.body[0] for line in lines if not line.trailing_whitespace.comment]


def _join_new_imports(run: list[cst.CSTNode], changed: dict[cst.CSTNode, list[cst.BaseSmallStatement]]) -> None:
    """A new `from a import b` goes into a neighbour that imports from `a` already."""
    hosts = {}
    for statement in run:
        kept = changed[statement][0] if changed[statement] else None
        if isinstance(kept, cst.ImportFrom) and _aliases(kept) and _has_the_module_of(kept, statement):
            hosts[module_of(kept)] = statement
    for statement in run:
        for new in list(changed[statement]):
            if not isinstance(new, cst.ImportFrom) or _has_the_module_of(new, statement) or new.lpar:
                continue
            if _aliases(new) and (owner := hosts.get(module_of(new))):
                host = cast(cst.ImportFrom, changed[owner][0])
                aliases = list(_aliases(host))
                known = {(alias.evaluated_name, alias.evaluated_alias) for alias in aliases}
                aliases += [one for one in _aliases(new) if (one.evaluated_name, one.evaluated_alias) not in known]
                aliases[-1] = aliases[-1].with_changes(comma=_closing_comma(aliases[-1], _aliases(host)[-1]))
                changed[owner][0] = host.with_changes(names=aliases)
                changed[statement].remove(new)


def _has_the_module_of(new: cst.ImportFrom, original: cst.CSTNode) -> bool:
    return isinstance(original, cst.ImportFrom) and module_of(new) == module_of(original)


def _closing_comma(alias: cst.ImportAlias, last: cst.ImportAlias) -> cst.Comma | cst.MaybeSentinel:
    """The last name's, but with this name's comment."""
    own = alias.comma.whitespace_after if isinstance(alias.comma, cst.Comma) else None
    if not isinstance(own, cst.ParenthesizedWhitespace) or not own.first_line.comment:
        return last.comma
    closing = last.comma.whitespace_after if isinstance(last.comma, cst.Comma) else None
    indent = closing.last_line if isinstance(closing, cst.ParenthesizedWhitespace) else cst.SimpleWhitespace("")
    return cst.Comma(whitespace_after=own.with_changes(last_line=indent))


class _Replacer(cst.CSTTransformer):
    """Puts other statements in the place of each import, in order."""

    def __init__(self, replacements: list[list[cst.BaseSmallStatement]]) -> None:
        self._replacements = iter(replacements)

    def _replaced(self, body: Sequence[cst.BaseSmallStatement]) -> list[cst.BaseSmallStatement]:
        new: list[cst.BaseSmallStatement] = []
        for small in body:
            new += next(self._replacements) if isinstance(small, ImportStatement) else [small]
        if new and len(new) != len(body):
            new[-1] = new[-1].with_changes(semicolon=cst.MaybeSentinel.DEFAULT)
        return new

    def on_visit(self, node: cst.CSTNode) -> bool:
        return not isinstance(node, cst.BaseExpression | cst.BaseSmallStatement)

    def leave_SimpleStatementSuite(
        self, original_node: cst.SimpleStatementSuite, updated_node: cst.SimpleStatementSuite
    ) -> cst.SimpleStatementSuite:
        return updated_node.with_changes(body=self._replaced(updated_node.body))

    def leave_SimpleStatementLine(
        self, original_node: cst.SimpleStatementLine, updated_node: cst.SimpleStatementLine
    ) -> cst.FlattenSentinel[cst.BaseStatement]:
        body = self._replaced(updated_node.body)
        if len(updated_node.body) > 1 or not body:
            return cst.FlattenSentinel([updated_node.with_changes(body=body)])
        others = (cst.SimpleStatementLine([small]) for small in body[1:])
        return cst.FlattenSentinel([updated_node.with_changes(body=body[:1]), *others])

    def leave_IndentedBlock(self, original_node: cst.IndentedBlock, updated_node: cst.IndentedBlock) -> cst.BaseSuite:
        return _without_empty_lines(updated_node)

    def leave_Module(self, original_node: cst.Module, updated_node: cst.Module) -> cst.Module:
        return _without_empty_lines(updated_node)


def _without_empty_lines(block: cst.CSTNodeT) -> cst.CSTNodeT:
    """The comments above a line that lost its only statement go to the next."""
    assert isinstance(block, cst.Module | cst.IndentedBlock)
    body, above = [], list[cst.EmptyLine]()
    for statement in block.body:
        assert isinstance(statement, cst.SimpleStatementLine | cst.BaseCompoundStatement)
        own = list(statement.leading_lines)
        if above and own and not above[-1].comment and not own[0].comment:
            above.pop()
        if isinstance(statement, cst.SimpleStatementLine) and not statement.body:
            above += own
        else:
            body.append(statement.with_changes(leading_lines=[*above, *own]))
            above = []
    return cast(cst.CSTNodeT, block.with_changes(body=body, footer=[*above, *block.footer]))


def with_import(module: cst.Module, code: str) -> cst.Module:
    """With an import, or any other code, after the docstring and the imports that open the file."""
    body = list(module.body)
    position = 0 if module.get_docstring() is None else 1
    while position < len(body) and _is_one_import(body[position]):
        position += 1
    if position == 0 and body and isinstance(body[0], cst.FunctionDef | cst.ClassDef):
        body[0] = body[0].with_changes(leading_lines=[cst.EmptyLine(), cst.EmptyLine()])
    new = cst.parse_module(code)
    body[position:position] = [new.body[0].with_changes(leading_lines=new.header), *new.body[1:]]
    return module.with_changes(body=body)
