"""Which checks speak for which clause of the user's words, and what they show of it."""

import ast
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from ..source.quotes import has_words
from ..source.testcases import cases_in
from ..state.attempt import Attempt
from ..state.challenge import Challenge
from ..state.check import Check
from ..state.paths import function_of, is_prose
from ..state.shown import Clause
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .layout import generated_tests

_LABEL = re.compile(r"\s*Clauses?\s+(\d+(?:(?:\s*,\s*|\s+)(?:and\s+)?\d+)*)", re.IGNORECASE)


def checks_by_clause(attempt: Attempt, files: ProjectFiles, spec: Spec) -> list[list[Check]]:
    """A test names its clauses in its docstring. With one clause, every check is for it."""
    withdrawn = {ruling.check for ruling in spec.suite.standing_rulings if ruling.outcome == "withdrawn"}
    withdrawn -= set(spec.suite.updated)
    checks = [check for check in attempt.checks if check.name not in withdrawn and not check.skipped]
    checks = [check for check in checks if check.criterion.kind == "test" or check.criterion.binding]
    if len(spec.clauses) == 1:
        return [[check for check in checks if check.is_specific or check.strength == "proof"]]
    named = {}
    for path, text in generated_tests(files, spec).items():
        for name, case in cases_in(text).items():
            label = _LABEL.match(ast.get_docstring(case) or "")
            named[f"{path}::{name}"] = re.findall(r"\d+", label[1]) if label else []
    numbers = (str(number) for number in range(1, len(spec.clauses) + 1))
    return [[check for check in checks if number in named.get(function_of(check.name), ())] for number in numbers]


def clauses_shown(attempt: Attempt, files: ProjectFiles, spec: Spec, challenge: Challenge) -> list[Clause]:
    """A test that passed before a change too could still have failed, if it caught a fault planted in that clause."""
    mutants = challenge.mutants if challenge.attempt == attempt.number else []
    caught = {mutant.clause for mutant in mutants if mutant.outcome == "caught"}
    about_code = {mutant.clause for mutant in mutants if not is_prose(mutant.path)}
    clauses = []
    for number, (text, checks) in enumerate(zip(spec.clauses, checks_by_clause(attempt, files, spec), strict=True), 1):
        checks = [check for check in checks if not (check.met and check.strength == "empty")]
        clause = Clause(text=text, checks=[check.name for check in checks], outcome="untested")
        if not all(check.met for check in checks):
            clause = clause.model_copy(update={"outcome": "failed"})
        elif number not in about_code and unchanged_documents(text, files, spec):
            # A test of the code, whatever its label, does not show that a document was written.
            clause = clause.model_copy(update={"checks": []})
        elif any(check.strength == "proof" for check in checks) or (checks and number in caught):
            clause = clause.model_copy(update={"outcome": "passed"})
        elif not checks and number not in about_code and len(spec.clauses) > 1:
            clause = _on_the_diff(clause, files)
        clauses.append(clause)
    return clauses


def unchanged_documents(words: str, files: ProjectFiles, spec: Spec) -> list[str]:
    """Those that the words name. For a new project, they are its inputs."""
    return (
        [] if spec.job.from_scratch else [name for name, paths in _changed_by_name(words, files).items() if not paths]
    )


def documents_left_undone(files: ProjectFiles, spec: Spec) -> list[str]:
    """The request names them and the plan was to change them, so they are not named only to be read."""
    names = set(unchanged_documents(spec.goal, files, spec))
    planned = [file.path for file in spec.plan.files] if spec.plan else []
    return [path for path in planned if path in files and is_prose(path) and names.intersection(_names_of(path))]


def _on_the_diff(clause: Clause, files: ProjectFiles) -> Clause:
    """A clause that names documents, or their folder, is met when each of them has changed."""
    named = _changed_by_name(clause.text, files)
    if not named or not all(named.values()):
        return clause
    checks = sorted({f"changes {path}" for paths in named.values() for path in paths})
    return Clause(text=clause.text, checks=checks, outcome="passed")


def _changed_by_name(words: str, files: ProjectFiles) -> dict[str, list[str]]:
    changed = set(files.changed_from(files.without_edits()))
    named: dict[str, list[str]] = {}
    for path in filter(is_prose, files):
        for name in _names_of(path):
            if has_words(words, name):
                named.setdefault(name, []).extend({path} & changed)
    return named


def _names_of(path: str) -> Sequence[str]:
    """A bare word names only such as README, or the docs. To say "usage" is not to ask for usage.md."""
    file = PurePosixPath(path)
    return [file.name, *([file.stem] if file.stem.isupper() else []), *({"docs", "doc"} & set(file.parts[:-1]))]
