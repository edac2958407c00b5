"""What was tried, told so that the model does not try it again."""

from ..state.attempt import Attempt, Refusal, Repair
from ..state.run import RunState
from ..state.text import shorten
from ..workspace.files import Bodies, ProjectFiles, diff
from .ranking import current

_MOST_TRIES_TOLD = 3


def lineage(attempt: Attempt, state: RunState) -> list[Attempt]:
    """The attempts that led to this one, from its draft onwards."""
    chain = [attempt]
    while (repair := chain[-1].repair) and not repair.redraft:
        chain.append(state.attempt(repair.base))
    return chain[::-1]


def tries(state: RunState) -> list[Attempt | Refusal]:
    """Every repair in the order it was made, whether it ran or was refused."""
    made: list[Attempt | Refusal] = [a for a in state.attempts if a.repair and not a.confirmation]
    return sorted(
        made + list(state.refusals), key=lambda item: item.number if isinstance(item, Attempt) else item.after
    )


def failed_tries(state: RunState, bodies: Bodies) -> list[str]:
    """Since the attempt being repaired was made, and that attempt itself if it changed nothing."""
    base = current(state)
    told = []
    for item in tries(state):
        if isinstance(item, Refusal):
            if item.after >= base.number and item.origin == "model":
                told.append(f"A repair{_gist(item.repair)} was refused: {item.reason.rstrip('.')}.")
        elif state.options.adaptive and item.number >= base.number and (outcome := _outcome(item, base, state)):
            assert item.repair is not None
            before = ProjectFiles(state.attempt(item.repair.base).project, bodies)
            changes = "" if item.repair.redraft else diff(before, ProjectFiles(item.project, bodies), context=0)
            told.append(f"A repair{_gist(item.repair)} {outcome}\n{shorten(changes, 600)}".strip())
    return ["Already tried; do something different:", *told[-_MOST_TRIES_TOLD:]] if told else []


def _gist(repair: Repair | None) -> str:
    return f" ({shorten(repair.result.root_cause, 160)})" if repair and not repair.redraft else ""


def _outcome(attempt: Attempt, base: Attempt, state: RunState) -> str:
    diagnosis = state.diagnosis(attempt.number)
    if diagnosis is None or attempt.repair is None:
        return ""
    if attempt.number != base.number:
        return f"was rolled back, because it led to: {diagnosis.failure.summary}"
    earlier = state.diagnosis(attempt.repair.base)
    return "did not help." if earlier and earlier.failure.signature == diagnosis.failure.signature else ""


def redraft_note(state: RunState) -> str:
    failures = dict.fromkeys(f"- {d.failure.summary} {d.failure.source_line}".rstrip() for d in state.diagnoses)
    return "\n".join(
        ["Earlier drafts failed as follows, so take a different and simpler approach:", *list(failures)[-4:]]
    )
