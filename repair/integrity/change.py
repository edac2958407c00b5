"""A repair, and the two versions of the code that the integrity checks compare."""

import ast
import builtins
import difflib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ...source.syntax import parse
from ...state.attempt import Frame
from ...state.text import shorten, split_lines
from .code import Code, Function, assigned, calls_in, headline, mentioned, name_of, names_in, own_nodes, within
from .work import computing, reads_input, work


@dataclass(frozen=True)
class Change:
    before: Mapping[str, str]
    """The text of the files that the repair touches. One that is absent is created."""
    after: Mapping[str, str]
    """One that is absent is deleted."""
    frames: Sequence[Frame] = ()
    """The project's own frames of the failure, outermost first. Empty if it exited 0 but missed an expectation."""
    exception: str = ""
    expected_output: Sequence[str] = ()
    expected_files: Sequence[str] = ()
    goal: str = ""
    under_tests: bool = False
    """The user's tests are the oracle."""
    rewrite: bool = False
    """A fresh draft or a requested change, which may remove and restructure work."""


def quoted(statement: ast.AST) -> str:
    return f"`{shorten(headline(statement).rstrip(':'), 80)}`"


def _salvaged(source: str) -> ast.Module:
    """The lines that parse by themselves, as one flat block."""
    body: list[ast.stmt] = []
    for number, line in enumerate(split_lines(source)):
        text = line.strip()
        # Uncached, because the line numbers are changed in place.
        tree = parse.__wrapped__(text) or parse.__wrapped__(f"{text} pass")
        if tree and not text.startswith(("return", "break", "continue")):
            body += ast.increment_lineno(tree, number).body
        elif tree and (value := parse.__wrapped__(text.removeprefix("return").strip())):
            body += (node for node in ast.increment_lineno(value, number).body if isinstance(node, ast.Expr))
    return ast.Module(body, [])


class Comparison:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.exception = change.exception.rpartition(".")[2]
        after = {path: parse(text.lstrip("\ufeff")) for path, text in change.after.items() if path.endswith(".py")}
        sources = {
            path: text.lstrip("\ufeff")
            for path, text in change.before.items()
            if path.endswith(".py") and after.get(path, True)
        }
        self.unparsable = [path for path, text in sources.items() if not parse(text)]
        self.old = Code({path: parse(text) or _salvaged(text) for path, text in sources.items()})
        self.new = Code({path: tree for path, tree in after.items() if tree})
        self._called_before = {name for statement in self.old.statements for name in mentioned(statement)}
        # A function that only calls itself is called from an untouched file, so only reached callers count.
        reached = self.old.live(self._called_from_outside)
        self._called_before = {name for statement in reached for name in mentioned(statement)}
        self.old_live = self.old.live(self._called_from_outside)
        self.new_live = self.new.live(self._called_from_outside)
        self.new.opaque = self._data_names()

    def _called_from_outside(self, function: Function) -> bool:
        """Only the touched files are known, so a function is unused only when the repair took its callers away."""
        if function.decorator_list or function.name.startswith("__") or self.change.under_tests or self.unparsable:
            return True
        frames = self.change.frames
        for caller, frame in pairwise(frames):
            if frame.function == function.name and caller.path not in self.old.modules:
                return True
        entry = self.new.modules.get(frames[0].path) if frames else None
        if function.name not in self.old.functions and self.new.parents.get(function) is entry and entry:
            return False
        return function.name not in self._called_before

    def _data_names(self) -> set[str]:
        """Names that held input or literal data already. A new literal in one of them is data, not a result."""
        asking = {name for name, found in self.old.functions.items() if any(map(reads_input, within(found)))}
        data, results = set(asking), set[str]()
        for statement in self.old.statements:
            if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
                given = reads_input(statement) or names_in(statement.value) & (asking | {"args"})
                (data if given or self.old.is_fixed(statement.value) else results).update(assigned([statement]))
            elif isinstance(statement, ast.AugAssign):
                results.update(assigned([statement]))
        return data - results

    @cached_property
    def old_work(self) -> Counter[str]:
        return work(self.old_live, self.old)

    @cached_property
    def new_work(self) -> Counter[str]:
        return work(self.new_live, self.new)

    @cached_property
    def is_toy(self) -> bool:
        """Whether the program never computed anything."""
        operations = work((node for node in self.old_live if not self.only_fails(node)), self.old)
        for name, functions in self.old.functions.items():
            if not any(ast.unparse(function.args) for function in functions):
                del operations[f"{name}()"]  # Such as `main()`, whose body is counted already.
        return not computing(operations)

    @cached_property
    def _known_names(self) -> set[str]:
        known = assigned(self.old.modules.values()) | set(dir(builtins))
        for node in self.old.nodes:
            if isinstance(node, Function | ast.ClassDef | ast.alias):
                known.add((getattr(node, "asname", None) or node.name).partition(".")[0])
            elif isinstance(node, ast.arg):
                known.add(node.arg)
        return known

    def only_fails(self, statement: ast.stmt) -> bool:
        """Such as `int("x")`, `[][0]` or `nothing()`, which no input could make useful."""
        if not isinstance(statement, ast.Expr | ast.Assign) or statement not in self.failing:
            return False
        parts = list(own_nodes(statement.value))
        names = {part.id for part in parts if isinstance(part, ast.Name)} - set(dir(builtins))
        literals = sum(isinstance(part, ast.Constant) for part in parts)
        if not names:
            return literals <= 2 and not any(name_of(call) == "open" for call in calls_in(statement))
        if literals or len(names) > 1 or any(isinstance(part, ast.Attribute) for part in parts):
            return False
        misspelt = difflib.get_close_matches(names.pop(), self._known_names - set(dir(builtins)), cutoff=0.75)
        return not misspelt and "*" not in self._known_names

    def statement_at(self, frame: Frame) -> ast.stmt | None:
        module = self.old.modules.get(frame.path)
        if module is None or frame.path in self.unparsable:
            return None
        around = [node for node in within([module]) if node.lineno <= frame.line <= (node.end_lineno or 0)]
        return around[-1] if around else None

    @cached_property
    def failing(self) -> list[ast.stmt]:
        """The old statement at each frame in a touched file, outermost first."""
        return list(dict.fromkeys(filter(None, map(self.statement_at, self.change.frames))))

    @cached_property
    def added(self) -> list[ast.stmt]:
        return _surplus(self.new_live, self.old_live)

    @cached_property
    def removed(self) -> list[ast.stmt]:
        return _surplus(self.old_live, self.new_live)

    @cached_property
    def still_failing(self) -> list[ast.stmt]:
        """The new statements that are the failing ones, nearly or exactly, or that lead to them."""
        texts = [headline(statement) for statement in self.failing]
        found = [statement for statement in self.new_live if headline(statement) in texts]
        for text in set(texts) - set(map(headline, found)):
            found += (statement for statement in self.added if _alike(headline(statement), text))
        holders = {getattr(self.new.scope(statement), "name", "") for statement in found} - set(self.old.functions)
        return found + [statement for statement in self.added if holders & set(map(name_of, calls_in(statement)))]

    def holds_failure(self, block: list[ast.stmt]) -> bool:
        return not set(self.still_failing).isdisjoint(within(block))


def _surplus(statements: list[ast.stmt], others: list[ast.stmt]) -> list[ast.stmt]:
    unmatched = Counter(map(headline, others))
    found = []
    for statement in statements:
        text = headline(statement)
        unmatched[text] -= 1
        if unmatched[text] < 0:
            found.append(statement)
    return found


def _alike(first: str, second: str) -> bool:
    old, new = (re.findall(r"\w+", text)[:200] for text in (first, second))
    return difflib.SequenceMatcher(None, old, new).ratio() >= 0.7
