"""Asking the model for a repair, and telling it what was tried so that it does not try that again."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from types import GenericAlias
from typing import Any

from pydantic import BaseModel, Field, create_model

from ..diagnosis.failures import describe
from ..llm.caller import Caller
from ..llm.prompt import Priority, Section
from ..llm.request import ModelRequest
from ..repair.edits import with_real_paths, writable_path
from ..repair.stalls import HOT, Tactic, in_turn
from ..sandbox.environments import Environments
from ..state.attempt import Attempt, Refusal, Repair
from ..state.diagnosis import Diagnosis
from ..state.history import History
from ..state.replies import Edit, FeedbackReply, FeedbackResult, Look
from ..state.spec import Spec
from ..state.suite import Suite, repair_name
from ..state.text import shorten
from ..workspace.files import ProjectFiles, diff
from .briefs import feedback_prompt
from .looking import Reader

_MOST_TRIES_TOLD = 3
_MOST_PATHS_IN_A_SCHEMA = 200
_ROUNDS_OF_LOOKS = 3
_LOOKS_IN_A_ROUND = 4
_ROOM_FOR_LOOKS = 16_000


def model_repair(
    caller: Caller,
    base: Attempt,
    files: ProjectFiles,
    spec: Spec,
    history: History,
    tactic: Tactic,
    hints: list[str],
    environments: Environments,
) -> Repair:
    """Raises NoUsableReply."""
    # The project as it was before a requested change never went through the analyser.
    diagnosis = history.diagnosis(base.number) or Diagnosis(attempt=base.number, failure=describe(base, files))
    diagnosis = in_turn(diagnosis, history)
    advice = [*hints, *_failed_tries(base, files, history, spec)]
    prompt = feedback_prompt(spec, base.focused(diagnosis.cause), diagnosis, files, advice, wide=tactic != "plain")
    hot, strong = tactic == "wider", tactic == "stronger"
    request = ModelRequest("feedback", prompt, None, HOT if hot else None, strong)
    looks: list[Look] = []
    profile = caller.models.profile("feedback", strong)
    if spec.policy.tailors_prompts and profile.may_look:
        old = next((found.environment for found in reversed(history.references) if found.environment), None)
        reader = Reader(files, base.environment, old, environments)
        result, looks = _ask_with_looks(caller, request, reader, _earlier_looks(base, diagnosis.cause, history))
    else:
        is_short = spec.policy.tailors_prompts and profile.gets_short_jobs
        schema = _with_editable_paths_only(files, spec) if is_short else None
        result = caller.ask_for(FeedbackResult, replace(request, schema=schema))
    if spec.policy.corrects_replies:
        result = with_real_paths(result, files, diagnosis.failure)
    author = caller.calls[-1].model
    repair = Repair(origin="model", author=author, base=base.number, result=result, hot=hot, strong=strong)
    return repair.model_copy(update={"cause": diagnosis.cause, "looks": looks})


def _with_editable_paths_only(files: ProjectFiles, spec: Spec) -> type[BaseModel] | None:
    """A tiny model often edits the test that fails. This keeps it from that, at the price of adding no file."""
    editable = []
    for path in files.python:
        with suppress(ValueError):
            editable.append(writable_path(path, files, spec))
    if not 0 < len(editable) <= _MOST_PATHS_IN_A_SCHEMA or len(editable) == len(files.python):
        return None
    edit = create_model("Edit", __base__=Edit, path=(str, Field(json_schema_extra={"enum": list(editable)})))
    edits: Any = GenericAlias(list, edit)
    return create_model("FeedbackResult", __base__=FeedbackResult, edits=(edits, []))


def _model_repairs(history: History) -> list[Repair]:
    return [item.repair for item in history.tries() if item.repair and item.repair.origin == "model"]


def _ask_with_looks(
    caller: Caller, request: ModelRequest, reader: Reader, wanted: list[Look]
) -> tuple[FeedbackResult, list[Look]]:
    """Answers are added at the prompt's end, so that a server can reuse what it has read."""
    prompt = replace(request.prompt, instructions="feedback-looking")
    if reader.old:
        prompt = prompt.plus(f"You can look at the old libraries, on Python {reader.old.python}.")
    looks: list[Look] = []
    room = _ROOM_FOR_LOOKS
    for rounds_left in range(_ROUNDS_OF_LOOKS, -1, -1):
        for look in wanted[:_LOOKS_IN_A_ROUND]:
            if look not in looks and room > 0:
                answer = reader.answer(look)
                prompt = replace(prompt, sections=(*prompt.sections, Section(answer, Priority.IMPORTANT)))
                looks.append(look)
                room -= len(answer)
        if not rounds_left or room <= 0:
            break
        reply = caller.ask_for(FeedbackReply, replace(request, prompt=prompt))
        if not reply.only_looks:
            return reply.result, looks
        wanted = [look for look in reply.look if look not in looks]
        if not wanted:
            break
    last = replace(request, prompt=prompt.plus("No more looks: give the repair now."))
    return caller.ask_for(FeedbackResult, last), looks


def _earlier_looks(base: Attempt, cause: str, history: History) -> list[Look]:
    """Those of the last try at this same failure, which the model would spend a call on asking for again."""
    repairs = [repair for repair in _model_repairs(history) if (repair.base, repair.cause) == (base.number, cause)]
    return repairs[-1].looks[-_LOOKS_IN_A_ROUND:] if repairs else []


def redraft(base: Attempt, diagnoses: Sequence[Diagnosis], strong: bool) -> Repair:
    failures = dict.fromkeys(f"- {found.failure.summary} {found.failure.source_line}".rstrip() for found in diagnoses)
    lines = ["Earlier drafts failed as follows, so take a different and simpler approach:", *list(failures)[-4:]]
    result = FeedbackResult(root_cause="\n".join(lines))
    return Repair(origin="model", base=base.number, result=result, redraft=True, hot=True, strong=strong)


def _failed_tries(base: Attempt, files: ProjectFiles, history: History, spec: Spec) -> list[str]:
    """Since the attempt being repaired was made, and that attempt itself if it changed nothing."""
    told = []
    for item in history.tries():
        if isinstance(item, Refusal):
            if item.after >= base.number and item.origin == "model":
                told.append(f"A repair{_gist(item.repair)} was refused: {item.reason.rstrip('.')}.")
        elif spec.policy.tailors_prompts and item.number >= base.number:
            if not (outcome := _outcome(item, base, history, spec.suite)):
                continue
            assert item.repair is not None
            before = files.of(history.attempt(item.repair.base).project)
            changes = "" if item.repair.redraft else diff(before, files.of(item.project), context=0)
            told.append(f"A repair{_gist(item.repair)} {outcome}\n{shorten(changes, 600)}".strip())
    return ["Already tried; do something different:", *told[-_MOST_TRIES_TOLD:]] if told else []


def _gist(repair: Repair | None) -> str:
    return f" ({shorten(repair.result.root_cause, 160)})" if repair and not repair.redraft else ""


def _outcome(attempt: Attempt, base: Attempt, history: History, suite: Suite) -> str:
    if (review := suite.ruling(repair_name(attempt))) and review.outcome == "upheld":
        return f"was refused as unsound, and none of it is in the project: {review.reason}"
    diagnosis = history.diagnosis(attempt.number)
    if diagnosis is None or attempt.repair is None:
        return ""
    if attempt.lost:
        return f"was rolled back, because it broke {', '.join(attempt.lost[:5])}: {diagnosis.failure.summary}"
    if attempt.number != base.number:
        return f"was rolled back, because it led to: {diagnosis.failure.summary}"
    if attempt.passing - history.attempt(attempt.repair.base).passing:  # it mended another cause
        return ""
    earlier = history.diagnosis(attempt.repair.base)
    return "did not help." if earlier and earlier.failure.signature == diagnosis.failure.signature else ""
