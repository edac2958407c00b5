"""Asking the model for a repair, and telling it what was tried so that it does not try that again."""

from collections.abc import Sequence

from ..diagnosis.failures import describe
from ..llm.caller import Caller
from ..llm.request import ModelRequest
from ..repair.edits import with_real_paths
from ..repair.stalls import HOT, Tactic
from ..state.attempt import Attempt, Refusal, Repair
from ..state.diagnosis import Diagnosis
from ..state.history import History
from ..state.options import Options
from ..state.replies import FeedbackResult
from ..state.spec import Spec
from ..state.text import shorten
from ..workspace.files import ProjectFiles, diff
from .briefs import feedback_prompt

_MOST_TRIES_TOLD = 3


def model_repair(
    caller: Caller, base: Attempt, files: ProjectFiles, spec: Spec, history: History, tactic: Tactic, hints: list[str]
) -> Repair:
    """Raises NoUsableReply."""
    # The project as it was before a requested change never went through the analyser.
    diagnosis = history.diagnosis(base.number) or Diagnosis(attempt=base.number, failure=describe(base, files))
    advice = [*hints, *_failed_tries(base, files, history, spec.options)]
    prompt = feedback_prompt(spec, base, diagnosis, files, advice, wide=tactic != "plain")
    hot, strong = tactic in ("wider", "hotter"), tactic == "stronger"
    result = caller.ask_for(FeedbackResult, ModelRequest("feedback", prompt, None, HOT if hot else None, strong))
    if spec.options.adaptive:
        result = with_real_paths(result, files, diagnosis.failure)
    return Repair(
        origin="model", author=caller.calls[-1].model, base=base.number, result=result, hot=hot, strong=strong
    )


def redraft(base: Attempt, diagnoses: Sequence[Diagnosis], strong: bool) -> Repair:
    failures = dict.fromkeys(f"- {found.failure.summary} {found.failure.source_line}".rstrip() for found in diagnoses)
    lines = ["Earlier drafts failed as follows, so take a different and simpler approach:", *list(failures)[-4:]]
    result = FeedbackResult(root_cause="\n".join(lines))
    return Repair(origin="model", base=base.number, result=result, redraft=True, hot=True, strong=strong)


def _failed_tries(base: Attempt, files: ProjectFiles, history: History, options: Options) -> list[str]:
    """Since the attempt being repaired was made, and that attempt itself if it changed nothing."""
    told = []
    for item in history.tries():
        if isinstance(item, Refusal):
            if item.after >= base.number and item.origin == "model":
                told.append(f"A repair{_gist(item.repair)} was refused: {item.reason.rstrip('.')}.")
        elif options.adaptive and item.number >= base.number and (outcome := _outcome(item, base, history)):
            assert item.repair is not None
            before = files.of(history.attempt(item.repair.base).project)
            changes = "" if item.repair.redraft else diff(before, files.of(item.project), context=0)
            told.append(f"A repair{_gist(item.repair)} {outcome}\n{shorten(changes, 600)}".strip())
    return ["Already tried; do something different:", *told[-_MOST_TRIES_TOLD:]] if told else []


def _gist(repair: Repair | None) -> str:
    return f" ({shorten(repair.result.root_cause, 160)})" if repair and not repair.redraft else ""


def _outcome(attempt: Attempt, base: Attempt, history: History) -> str:
    diagnosis = history.diagnosis(attempt.number)
    if diagnosis is None or attempt.repair is None:
        return ""
    if attempt.rejected and attempt.signs:
        return f"was refused, because it hides the problem: {attempt.rejected}"
    if attempt.lost:
        return f"was rolled back, because it broke {', '.join(attempt.lost[:5])}: {diagnosis.failure.summary}"
    if attempt.number != base.number:
        return f"was rolled back, because it led to: {diagnosis.failure.summary}"
    earlier = history.diagnosis(attempt.repair.base)
    return "did not help." if earlier and earlier.failure.signature == diagnosis.failure.signature else ""
