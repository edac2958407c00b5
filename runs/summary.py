"""`--summary`: the verdict, the repairs and the diff, as Markdown."""

import re
from collections.abc import Iterator

from ..diagnosis.failures import where
from ..state.account import account_of
from ..state.run import Result, RunState
from ..state.text import counted, shorten
from ..workspace.files import Bodies
from .exports import diagnoses_of
from .markdown import code, code_block, prose, statements
from .timeline import author_of
from .upgrade_summary import summary_of
from .wording import how_to_rule, worded

# GitHub refuses a job summary of more than 1 MiB.
_DIFF_CHARACTERS = 150_000
_MOST_ITEMS = 50


def unfinished_summary(reason: str) -> str:
    return f"## SAGE: No verdict\n\n{prose(reason)}\n"


def summary(result: Result, state: RunState, bodies: Bodies) -> str:
    verdict = worded(result, state.delivered, state)
    parts = [f"## SAGE: {verdict.title}", prose(f"{verdict.lead} {verdict.ending}")]
    upgrade = summary_of(state, bodies) if result.status == "verified" else ""
    if upgrade:
        parts.append("#" + upgrade.rstrip().replace("\n### ", "\n#### "))
    else:
        parts += [prose(verdict.setting), _items([prose(f"It {claim}.") for claim in verdict.claims])]
        parts += [statements(account_of(result)), prose(verdict.advice)]
        notes = [f"{note.outcome} {code(note.name)} {prose(note.reason)}" for note in verdict.notes + verdict.updated]
        sections = {
            "Findings": "\n\n".join(code_block(str(finding)) for finding in result.findings),
            "Not met": _items([code(line) for fault in verdict.faults for line in fault.split("\n")]),
            "To answer": _items(list(map(code, how_to_rule(result.run_id, state)))),
            "Diagnosis": "\n\n".join(_diagnosis(state, bodies)) if not (verdict.passed or result.findings) else "",
            "Checks to know of": _items(notes),
            "Repairs" if verdict.passed else "Repairs so far, not confirmed": _items(list(_repairs(state))),
            "Held back": _items(list(map(code, result.pins))),
            "Warnings": _items(list(map(prose, verdict.warnings))),
        }
        parts += [f"### {heading}\n\n{body}" for heading, body in sections.items() if body]
    if result.diff:
        heading = "Diff" if state.job.delivers else "Tests to keep"
        changes, locks = apart_from_locks(result.diff)
        parts += [f"### {heading}", changes and code_block(changes[:_DIFF_CHARACTERS], "diff"), *map(prose, locks)]
        if len(changes) > _DIFF_CHARACTERS:
            parts.append(f"The diff is cut here. All of it: {code(f'sage export {result.run_id} --format patch')}")
    if result.branch:
        parts.append(f"It is on the branch {code(result.branch)}.")
    if result.run_id:
        tokens = result.prompt_tokens + result.completion_tokens
        parts.append(f"Run {code(result.run_id)}: {counted(result.model_calls, 'model call')}, {tokens:,} tokens.")
    return "\n\n".join(filter(None, parts)) + "\n"


def apart_from_locks(diff: str) -> tuple[str, list[str]]:
    """With a line for each lock, whose thousands of lines would bury the rest."""
    changes, locks = [], []
    for part in re.split(r"(?m)^(?=--- (?:a/|/dev/null))", diff):
        if lock := re.match(r"--- a/(.+\.lock)\n", part):
            locks.append(f"{lock[1]}: {counted(len(part.splitlines()), 'line')} of diff, not shown here")
        else:
            changes.append(part)
    return "".join(changes), locks


def _items(texts: list[str]) -> str:
    more = [f"and {len(texts) - _MOST_ITEMS} more"] if texts[_MOST_ITEMS:] else []
    return "\n".join(f"- {text}" for text in texts[:_MOST_ITEMS] + more)


def _diagnosis(state: RunState, bodies: Bodies) -> Iterator[str]:
    for diagnosis in diagnoses_of(state, bodies)[:5]:
        failure = diagnosis.failure
        lines = [failure.summary, where(failure), failure.detail, *diagnosis.evidence, failure.remedy]
        yield code_block("\n".join(shorten(line, 1500) for line in lines if line))


def _repairs(state: RunState) -> Iterator[str]:
    for step in state.history.repairs(state.delivered) if state.delivered and state.job.delivers else []:
        if step.repair and not step.repair.redraft:
            yield f"By {prose(author_of(step.repair))}: {code(step.repair.result.root_cause)}"
