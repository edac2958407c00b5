"""Independent drafts of one plan: whether to draw another, and what their results say of each other."""

import ast
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import chain, zip_longest
from typing import NamedTuple

from ..source.syntax import parse
from ..state.attempt import Attempt
from ..state.history import History
from ..state.paths import PYTHON_SUFFIXES, is_test_file
from ..state.spec import Spec
from ..state.text import decode, shorten
from ..workspace.files import Bodies
from ..workspace.handover import run_line
from .ranking import best, rank

_NUMBER = re.compile(r"-?\d+(?:\.\d+)?")
_COMPARED = (".csv", ".tsv", ".json", ".jsonl", ".txt", ".md", ".yaml", ".yml", ".html", ".xml")


def wants_another(spec: Spec, history: History) -> bool:
    """Only before any repair, and only while the result is in doubt."""
    drafts = history.drafts
    if not spec.may_compare_drafts or len(drafts) != len(history.attempts):
        return False
    if len(drafts) >= spec.most_drafts or spec.suite.rulings:
        return False
    leader = best(drafts)
    if leader.stage != "finished" and spec.options.candidates == 1:
        return False  # a rule may mend it at no cost, and otherwise a tiny model's repairs are fresh drafts anyway
    if leader.live and leader.passed and spec.options.candidates == 1:
        return False  # each draft would call the live service
    is_tested = leader.passed and any(check.met and check.strength == "proof" for check in leader.checks)
    only_guesses_fail = all(check.disputed and not check.is_example for check in leader.unmet)
    return not is_tested and not (only_guesses_fail and is_agreed(leader, drafts))


def with_agreement(attempts: Sequence[Attempt]) -> list[Attempt]:
    """Copies of one text count once."""
    texts: dict[str, set[str]] = {}
    for attempt in attempts:
        if attempt.is_draft and (results := _results(attempt)):
            texts.setdefault(results, set()).add(_code(attempt))
    return [
        attempt.model_copy(update={"agreement": len(texts.get(_results(attempt), ()))}) if attempt.is_draft else attempt
        for attempt in attempts
    ]


def is_agreed(attempt: Attempt, drafts: Sequence[Attempt]) -> bool:
    rivals = [draft.agreement for draft in drafts if _results(draft) != _results(attempt)]
    return attempt.agreement > max([1, *rivals])


def agree_against(test: str, evidence: str, drafts: Sequence[Attempt]) -> int:
    """How many differently written drafts fail the test in just this way. None do, if one that may be right passes."""
    may_be_right = [draft for draft in drafts if not any(check.is_example for check in draft.unmet)]
    if any(test in draft.passing for draft in may_be_right):
        return 0
    alike = [draft for draft in drafts if any((c.name, c.evidence) == (test, evidence) for c in draft.checks)]
    return len(set(map(_code, alike)))


def disagreement(
    attempt: Attempt, drafts: Sequence[Attempt], spec: Spec, bodies: Bodies, only_in_numbers: bool = False
) -> str:
    """With another draft that passed as much and gave other results. Other numbers matter more than other words."""
    rivals = [draft for draft in drafts if draft.passed and draft.execution and rank(draft) >= rank(attempt)]
    differences = (
        _Difference(rival.number, place, one, other)
        for rival in (rivals if attempt.execution else [])
        for place, ours, theirs in _outputs(attempt, rival, bodies)
        for one, other in zip_longest(_lines(ours), _lines(theirs), fillvalue="")
        if one != other
    )
    if (first := next(differences, None)) is None:
        return ""
    shown = next((found for found in chain([first], differences) if found.is_in_numbers), first)
    if only_in_numbers and not shown.is_in_numbers:
        return ""
    given = run_line(attempt.project.entry_point, spec.command)
    if spec.inputs:
        given += f" on {', '.join(file.path for file in spec.inputs[:5])}"
    return (
        f"The drafts disagree, and nothing settles it. For {given}, {shown.place} has {shorten(shown.ours, 200)!r} "
        f"from attempt {attempt.number}, which is delivered, and {shorten(shown.theirs, 200)!r} from attempt "
        f"{shown.rival}."
    )


class _Difference(NamedTuple):
    rival: int
    place: str
    ours: str
    theirs: str

    @property
    def is_in_numbers(self) -> bool:
        ours, theirs = ([float(number) for number in _NUMBER.findall(line)] for line in (self.ours, self.theirs))
        return bool(ours and theirs) and ours != theirs


def _outputs(ours: Attempt, theirs: Attempt, bodies: Bodies) -> Iterator[tuple[str, str, str]]:
    def text(attempt: Attempt, path: str) -> str:
        if path not in attempt.written:
            return ""
        return decode(bodies.get(attempt.written[path].digest)) if path.endswith(_COMPARED) else "(a file)"

    assert ours.execution and theirs.execution
    yield "the output", ours.execution.stdout, theirs.execution.stdout
    for path in sorted(ours.written.keys() | theirs.written.keys()):
        yield path, text(ours, path), text(theirs, path)
    failures = [{check.name: check.detail for check in one.checks if check.evidence} for one in (ours, theirs)]
    for test in sorted(failures[0].keys() | failures[1].keys()):
        yield test, failures[0].get(test, "a pass"), failures[1].get(test, "a pass")


def _lines(text: str) -> list[str]:
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


def _results(attempt: Attempt) -> str:
    """Equal for drafts that gave the same results. Empty for one that gave none that can be compared."""
    if attempt.stage != "finished" or attempt.execution is None:
        return ""
    if any(check.criterion.kind == "result" for check in attempt.checks):  # to crash alike is not to agree
        return ""
    # A help text or a server's log is no result.
    printed = [] if attempt.tests or attempt.execution.use else _lines(attempt.execution.stdout)
    texts = {path: file.digest for path, file in attempt.written.items() if path.endswith(_COMPARED) and file.size}
    failed = [(check.name, check.evidence) for check in attempt.checks if check.evidence]
    return repr([printed, texts, sorted(attempt.written), failed]) if printed or texts or failed else ""


def _code(attempt: Attempt) -> str:
    """Equal for drafts that differ only in layout, comments and docstrings."""
    parts = []
    for path, text in sorted(attempt.project.files.items()):
        tree = parse(text) if path.endswith(PYTHON_SUFFIXES) and not is_test_file(path) else None
        if tree is not None:
            parts.append(ast.dump(_WithoutDocstrings().visit(deepcopy(tree))))
    return "\n".join(parts)


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node
