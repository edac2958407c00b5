"""A verdict as HTML: the grade, what changed and the clauses; then the gaps and assumptions."""

from collections.abc import Sequence
from dataclasses import replace

from ..runs.wording import CLAUSE_TONES, Note, evidence_for, worded
from ..state.account import tally_of
from ..state.run import Result, RunState
from ..state.shown import Clause, ReportedCheck
from ..state.text import counted
from .field_names import in_the_apps_words
from .markup import Html, block, bullets, chips, label, notice, table, tag

_MOST_CHECKS, _MOST_FILES = 500, 30


def verdict(result: Result, state: RunState, refuted: bool) -> list[Html]:
    """`refuted` is for a verified run that a benchmark's grader failed."""
    found = worded(result, state.delivered, state)
    if refuted:
        lead = f"It passed SAGE's own checks, with the assurance '{result.assurance}', but failed the grader's."
        found = replace(found, title="False success", tone="bad", lead=lead, advice="")
    parts = [tag("h2", found.title), tag("p", in_the_apps_words(found.lead, state))]
    for finding in result.findings:
        parts += [tag("p", tag("code", finding.where), " ", finding.what)]
        parts += [block(text) for text in (finding.input, finding.command) if text]
    parts.append(tag("ul.checks", *(tag("li.bad.prose", in_the_apps_words(fault, state)) for fault in found.faults)))
    parts += [tag("p", sentence) for sentence in (found.ending, found.setting) if sentence]
    claims = [tag("li.good", f"It {claim}") for claim in found.claims]
    parts.append(tag("ul.checks", *claims, *(tag(f"li.{note.tone}", *_note(note)) for note in found.notes)))
    if found.advice:
        parts.append(tag("p.muted", in_the_apps_words(found.advice)))
    account = []
    for statement in found.account:
        account += [tag("p", statement.sentence), bullets(statement.items, "account")]
    return [
        tag(f"div.notice.verdict.{found.tone}", *parts),
        *(tag("div.notice.updated.setback", *_note(note)) for note in found.updated),
        *(notice(in_the_apps_words(warning, state), "setback") for warning in found.warnings),
        *_changed(result.changed_files),
        *_clauses(found.clauses),
        *([tag("div.open", *account)] if account else []),
    ]


def _note(note: Note) -> list[object]:
    reason = in_the_apps_words(note.reason) if note.outcome == "and" else note.reason
    return [tag("b", note.outcome), " ", tag("code", note.name), tag("div", reason)]


def _changed(paths: Sequence[str]) -> list[Html]:
    return [label(f"{counted(len(paths), 'file')} changed"), chips(paths[:_MOST_FILES])] if paths else []


def _clauses(clauses: Sequence[Clause]) -> list[Html]:
    rows = []
    for clause in sorted(clauses, key=lambda clause: clause.outcome == "passed"):
        words = tag("div", clause.text, tag("div.muted", evidence_for(clause)))
        rows.append([tag(f"span.badge.{CLAUSE_TONES[clause.outcome]}", clause.outcome), words])
    return [label(tally_of(clauses)), table(["Outcome", "Clause, and its tests"], rows, "clauses")] if rows else []


def every_check(checks: list[ReportedCheck]) -> list[Html]:
    tones = {"passed": "good", "failed": "bad", "withdrawn": "setback", "skipped": ""}
    rows = []
    for check in checks[:_MOST_CHECKS]:
        outcome = tag(f"span.badge.{tones[check.outcome]}", check.outcome)
        rows.append([outcome, tag("div", tag("code", check.name), tag("div.muted", check.reason)), check.source])
    parts = [table(["Outcome", "Check", "Source"], rows, "outcomes")]
    if len(checks) > _MOST_CHECKS:
        parts.append(tag("p.muted", f"There are {len(checks):,} checks in all."))
    return parts
