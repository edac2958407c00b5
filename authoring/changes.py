"""`sage change`: what must keep working, and the plan as a first repair."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from ..judging.criteria import distinct, expectations
from ..repair.edits import writable_path
from ..repair.users_data import check_data_kept
from ..source.quotes import has_words
from ..state.attempt import Attempt, Repair
from ..state.check import CheckSource, Criterion
from ..state.paths import is_test_file
from ..state.replies import Edit, FeedbackResult, Plan
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .plans import MAX_PLANNED_FILES, check_publishable, planned_outputs, revised, with_checked_quotes


def remembered(baseline: Attempt, criteria: Sequence[Criterion]) -> tuple[list[Criterion], list[str]]:
    """An earlier run's expectation binds if the unchanged project still meets it. A gap names each other."""
    met = [check.criterion for check in baseline.checks if check.met]
    kept = [one.model_copy(update={"binding": True}) for one in criteria if one.binding or one in met]
    lapsed = [one for one in criteria if not one.binding and one not in met]
    reason = "An earlier run's expectation was not checked, because the project did not meet it before this change"
    return kept, [f"{reason}: it {criterion}." for criterion in lapsed]


def after_baseline(baseline: Attempt, files: ProjectFiles, criteria: Sequence[Criterion]) -> list[Criterion]:
    """What worked in the unchanged project must still work."""
    sources = "\n".join(files.text(path) for path in files.python)
    # A name that the source does not spell out may hold a date, and differ in every run.
    outputs = [path for path, file in baseline.written.items() if file.size and PurePosixPath(path).name in sources]
    outputs = [path for path in outputs if not is_test_file(path)]
    return distinct([*criteria, *expectations(outputs[:20], [], "smoke")])


def still_expected(worked: Sequence[Criterion], plan: Plan, request: str) -> tuple[list[Criterion], list[str]]:
    """One is dropped if the planner says so and the request names it. On either alone, the judge has the say."""
    kept, warnings = [], []
    for criterion in worked:
        name = PurePosixPath(criterion.subject).name if criterion.kind == "file" else criterion.subject
        is_named, is_replaced = has_words(request, name), any(name in text for text in plan.replaces)
        if is_named and is_replaced:
            warnings.append(f"The request overrides an earlier expectation, which was not checked: it {criterion}.")
        elif is_named or is_replaced:
            kept.append(criterion.model_copy(update={"disputable": True, "source": _as_earlier(criterion)}))
        else:
            kept.append(criterion)
    return kept, warnings


def _as_earlier(criterion: Criterion) -> CheckSource:
    """An earlier goal's expectation is by now the user's own, and no reading of this request."""
    return "user" if criterion.source == "goal" else criterion.source


def accepted_change(plan: Plan, spec: Spec, files: ProjectFiles) -> Plan:
    """Raises ValueError with the reason to ask again."""
    check_publishable(plan, files, spec.goal + spec.earlier_manual.model_dump_json())
    plan, outputs = with_checked_quotes(plan, spec), planned_outputs(plan)
    planned = [file for file in plan.files if file.path not in outputs]
    code = [file for file in planned if not (file.path in spec.protected and is_test_file(file.path))]
    if code and not plan.edits_tests:  # updating tests is the tester's job
        planned = code
    first = replace(spec, plan=plan).for_first_draft()
    planned = [file.model_copy(update={"path": writable_path(file.path, files, first)}) for file in planned]
    check_data_kept([file.path for file in planned], files, spec)
    if not 0 < len(planned) <= MAX_PLANNED_FILES:
        raise ValueError("files must list the files to change or create")
    return revised(plan, planned, plan.entry_point, outputs)


def change_as_repair(plan: Plan, request: str) -> Repair:
    edits = [Edit(path=file.path, action="modify", instruction=file.purpose or request) for file in plan.files]
    return Repair(origin="model", base=1, result=FeedbackResult(root_cause=plan.description, edits=edits))
