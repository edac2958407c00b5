"""`sage change`: what must keep working, and the plan as a first repair."""

import re
from dataclasses import replace
from pathlib import PurePosixPath

from ..judging.criteria import distinct, expectations
from ..kinds.entry import TESTS_AFTER
from ..repair.edits import writable_path
from ..state.attempt import Attempt, Criterion, Repair
from ..state.replies import Edit, FeedbackResult, Plan
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .plans import MAX_PLANNED_FILES, planned_outputs, revised

_SUPERSEDES = re.compile(
    r"\b(instead|rather than|renam|remov|replac|drop|delet|stop|no longer"
    r"|don.?t|do not|chang|switch|mov(e|ing)|translat)",
    re.IGNORECASE,
)
_KEEPS = re.compile(
    r"\b(keep|still|leav|also|as well|unchanged|(not|n.t|without) (chang|remov|touch|break))", re.IGNORECASE
)


def after_baseline(baseline: Attempt, files: ProjectFiles, spec: Spec) -> tuple[Spec, list[str]]:
    """What worked in the unchanged project must still work, unless the request says otherwise. With warnings."""
    sources = "\n".join(files.text(path) for path in files.python)
    # A name that the source does not spell out may hold a date, and differ in every run.
    outputs = [path for path, file in baseline.written.items() if file.size and PurePosixPath(path).name in sources]
    worked = distinct([*spec.criteria, *expectations(outputs[:20], [])])
    dropped = [criterion for criterion in worked if is_superseded(criterion, spec.goal)]
    notes = [f"The request overrides an earlier expectation, which was not checked: it {c}." for c in dropped]
    command = spec.command
    tests_failed = baseline.tests and baseline.stage != "finished"
    if tests_failed and spec.options.command is None and command.endswith(TESTS_AFTER):
        command = command.removesuffix(TESTS_AFTER)
        notes.append("The project's tests failed before the change, so they were not used to judge it.")
    criteria = [criterion for criterion in worked if criterion not in dropped]
    return replace(spec, criteria=criteria, command=command), notes


def is_superseded(criterion: Criterion, request: str) -> bool:
    """The request names it, or its label, or its kind of file, in a clause about replacing or removing."""
    if criterion.kind == "file":
        file = PurePosixPath(criterion.subject)
        names = [
            re.escape(file.name),
            rf"(instead of|rather than) (an? |the )?{re.escape(file.suffix[1:] or file.name)}",
        ]
    else:
        label = re.split(r"[:=\d]", criterion.subject)[0].strip()
        names = [re.escape(text) for text in (criterion.subject.strip(), label) if len(text) > 2]
    clauses = re.split(r"[.;!?](?:\s|$)|\n|,? but |, and ", request)
    relevant = (clause for clause in clauses if _SUPERSEDES.search(clause) and not _KEEPS.search(clause))
    return any(re.search(rf"(?<!\w){name}(?!\w)", clause, re.IGNORECASE) for clause in relevant for name in names)


def accepted_change(plan: Plan, spec: Spec, files: ProjectFiles) -> Plan:
    """Raises ValueError with the reason to ask again."""
    outputs = planned_outputs(plan)
    planned = [file for file in plan.files if file.path not in outputs]
    planned = [file.model_copy(update={"path": writable_path(file.path, files, spec)}) for file in planned]
    if not 0 < len(planned) <= MAX_PLANNED_FILES:
        raise ValueError("files must list the files to change or create")
    return revised(plan, planned, plan.entry_point, outputs)


def change_as_repair(plan: Plan, request: str) -> Repair:
    edits = [Edit(path=file.path, action="modify", instruction=file.purpose or request) for file in plan.files]
    return Repair(origin="model", base=1, result=FeedbackResult(root_cause=plan.description, edits=edits))
