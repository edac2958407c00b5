"""Asking the model for a repair, and telling it what was tried so that it does not try that again."""

from collections.abc import Sequence
from contextlib import suppress
from types import GenericAlias
from typing import Any

from pydantic import BaseModel, Field, create_model

from ..diagnosis.failures import describe
from ..llm.caller import Caller
from ..llm.request import ModelRequest
from ..repair.bounds_for_tests import for_the_tests_alone
from ..repair.edits import with_real_paths, writable_path
from ..repair.stalls import HOT, Tactic, in_turn
from ..state.attempt import Attempt, Refusal, Repair
from ..state.diagnosis import Diagnosis
from ..state.history import History
from ..state.replies import Edit, FeedbackResult, whole_files
from ..state.spec import Spec
from ..state.suite import Suite, repair_name
from ..state.text import shorten
from ..workspace.files import ProjectFiles, diff
from .briefs import feedback_prompt
from .desks import edits_at, to_edit

_MOST_TRIES_TOLD = 3
_MOST_PATHS_IN_A_SCHEMA = 200


def model_repair(
    caller: Caller,
    base: Attempt,
    files: ProjectFiles,
    spec: Spec,
    history: History,
    tactic: Tactic,
    hints: list[str],
) -> Repair:
    """Raises NoUsableReply and GaveUp."""
    # The project as it was before a requested change never went through the analyser.
    diagnosis = history.diagnosis(base.number) or Diagnosis(attempt=base.number, failure=describe(base, files))
    diagnosis = in_turn(diagnosis, history)
    advice = [*hints, *_failed_tries(base, files, history, spec)]
    prompt = feedback_prompt(spec, base.focused(diagnosis.cause), diagnosis, files, advice, wide=tactic != "plain")
    hot, strong = tactic == "wider", tactic == "stronger"
    is_short = spec.policy.tailors_prompts and caller.models.profile("feedback", strong).gets_short_jobs
    schema = _with_editable_paths_only(files, spec) if is_short else None
    old = next((found.environment for found in reversed(history.references) if found.environment), None)
    request = ModelRequest("feedback", prompt, schema, HOT if hot else None, strong, desk=to_edit(files, spec, old))
    result = caller.ask_for(FeedbackResult, request)
    if spec.policy.corrects_replies:
        result = with_real_paths(result, files, diagnosis.failure)
    by_tools = edits_at(caller.desk, files)
    # A model may list once more what it has done with its tools.
    still_to_make = [one for one in result.edits if one.path not in by_tools or _still_applies(one, by_tools[one.path])]
    result = result.model_copy(update={"edits": [*whole_files(by_tools), *still_to_make]})
    author, cause = caller.turns[-1].call.model, diagnosis.cause
    repair = Repair(origin="model", author=author, base=base.number, result=result, hot=hot, strong=strong, cause=cause)
    return for_the_tests_alone(repair, files, spec, history)


def _still_applies(edit: Edit, text: str) -> bool:
    return edit.action == "delete" or (bool(edit.find) and edit.find in text and edit.replace not in text)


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


def redraft(base: Attempt, diagnoses: Sequence[Diagnosis], strong: bool) -> Repair:
    failures = dict.fromkeys(f"- {found.failure.summary} {found.failure.source_line}".rstrip() for found in diagnoses)
    lines = ["Earlier drafts failed as follows, so take a different approach:", *list(failures)[-4:]]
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
