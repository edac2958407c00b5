"""What a run showed, in words. It lies below runs/wording.py because the delivered README has them too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .run import GraphOutput, Result
from .shown import Assurance, Clause, Mutants, Shown
from .text import counted, shorten

HEADINGS: dict[Assurance, str] = {
    "none": "Failed",
    "ran": "Runs, results unchecked",
    "agreed": "Drafts agree, results unchecked",
    "partial": "Partly tested",
    "tested": "Tested",
}
MEANINGS: dict[Assurance, str] = {
    "ran": "Nothing showed that its results are right, so read them.",
    "agreed": "Independent drafts gave the same results, but no test confirmed them.",
    "partial": "It passed tests that could have failed, and they leave gaps.",
    "tested": "It passed tests or expected values that could have failed.",
}
# How the gaps begin that `clauses`, `mutants` and `assumptions` hold too.
UNTESTED = "No test that could have failed checks this: "
UNNOTICED = "No test notices a fault planted at "
GUESSED = "Nobody was there to ask, so this is a guess: "


@dataclass(frozen=True)
class Statement:
    """A sentence of SAGE's own, and what it introduces, which may be a user's or a model's text."""

    sentence: str
    items: Sequence[str] = ()


def account_of(shown: Shown | Result | GraphOutput, with_clauses: bool = True) -> list[Statement]:
    """Clauses, planted faults, the other gaps and assumptions, each told once."""
    account = [*(_clauses(shown.clauses, shown.assurance) if with_clauses else ()), *_faults(shown.mutants)]
    if gaps := [gap for gap in shown.gaps if not gap.startswith((UNTESTED, UNNOTICED, GUESSED))]:
        account.append(Statement("Not checked:", gaps))
    if assumed := shown.assumptions:
        items = [f"{text} (A guess: nobody was asked.)" if GUESSED + text in shown.gaps else text for text in assumed]
        account.append(Statement(f"I assumed {f'these {len(items)} things' if items[1:] else 'this'}:", items))
    return account


def tally_of(clauses: Sequence[Clause]) -> str:
    return f"{sum(clause.outcome != 'untested' for clause in clauses)} of {counted(len(clauses), 'clause')} tested"


def as_lines(account: Sequence[Statement]) -> Iterator[str]:
    for statement in account:
        yield statement.sentence
        yield from (f"  - {' '.join(item.split())}" for item in statement.items)


def _clauses(clauses: Sequence[Clause], assurance: Assurance) -> Iterator[Statement]:
    def having(outcome: str) -> list[str]:
        return [shorten(" ".join(clause.text.split()), 300) for clause in clauses if clause.outcome == outcome]

    untested, failed = having("untested"), having("failed")
    if not clauses or (assurance != "partial" and len(untested) == len(clauses)):  # the heading says so
        return
    if assurance == "none" and len(clauses) == 1:  # that is the whole goal
        return
    yield _with_exceptions(tally_of(clauses), untested, "is not", "are not")
    if failed:
        yield Statement("These clauses fail:" if failed[1:] else "This clause fails:", failed)


def _faults(mutants: Mutants) -> Iterator[Statement]:
    if mutants.tried:
        tally = f"The tests caught {mutants.caught} of {counted(mutants.tried, 'planted fault')}"
        survivors = [f"{survivor.where}: {survivor.change}" for survivor in mutants.survivors]
        yield _with_exceptions(tally, survivors, "survives", "survive")


def _with_exceptions(tally: str, items: list[str], one: str, several: str) -> Statement:
    if not items:
        return Statement(f"{tally}.")
    return Statement(f"{tally}; these {len(items)} {several}:" if items[1:] else f"{tally}; this one {one}:", items)
