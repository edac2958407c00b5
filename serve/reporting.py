"""From a stored run to a report."""

from collections import Counter
from typing import Any

from ..diagnosis.failures import where
from ..runs.exports import delivered_files, diagnoses_of
from ..runs.masked import MaskedRun
from ..runs.wording import how_to_rule
from ..state.account import HEADINGS
from ..state.diagnosis import Diagnosis
from ..state.options import Isolation, Settings
from ..state.project import Project
from ..state.run import Result, RunState
from ..state.text import counted, shorten, visible
from ..store.runs import StoredRun
from ..workspace.files import ProjectFiles, diff
from .report import Finding, Report

_DIFF_CHARACTERS, _MOST_CHECKS, _MOST_FINDINGS = 12_000, 15, 3
_MOST_ITEMS = {"unmet": 6, "warnings": 8, "changed_files": 40, "pins": 20, "assumptions": 15, "gaps": 15}
_ABOUT_FLAGS = (
    "Where a flag is named, use the argument of that name. If there is none, only the user can give it, "
    "to `sage mcp`; ask them."
)


def still_running(run_id: str, doing: str, isolation: Isolation) -> Report:
    advice = "Call status with this run_id to wait for it, or cancel to end it."
    return Report(run_id=run_id, status="running", isolation=isolation, next=f"It is still at work ({doing}). {advice}")


def report_on(stored: StoredRun) -> Report:
    run = MaskedRun(stored)
    result = run.result()
    if result.status == "running":
        return still_running(run.id, run.activity().node or "starting", result.isolation)
    state = run.state()
    if state.job.from_scratch and state.delivery and not result.output_dir:
        files = delivered_files(state, run.blobs)
        nothing = ProjectFiles(Project(base=state.project.base), run.blobs)
        result = result.model_copy(update={"diff": diff(nothing, files), "changed_files": files.changed_from(nothing)})
    locks = list(state.delivery.lock) if state.delivery else []
    if locks:  # its hashes would crowd out the code
        original = ProjectFiles(state.attempt(1).project, run.blobs)
        result = result.model_copy(update={"diff": diff(original, delivered_files(state, run.blobs), but_for=locks)})
    diagnoses = diagnoses_of(state, run.blobs) if result.status == "failed" else []
    fields, omitted = _cut(result)
    omitted += [f"The changes to {path}, which the exported patch has" for path in locks]
    if diagnoses[_MOST_FINDINGS:]:
        omitted.append(counted(len(diagnoses) - _MOST_FINDINGS, "further cause"))
    if omitted:
        omitted.append(f"`sage show {run.id} --json` has everything.")
    if result.status == "verified":
        advice = _passed(result, state, run.settings())
    else:
        advice = _failed(result, state) if result.status == "failed" else _unfinished(result, run)
    if lists := [f"`{name}`" for name in ("assumptions", "gaps") if fields[name]]:
        advice += f" Tell the user of {' and '.join(lists)}."
    if any("--" in text for text in (*result.unmet, *(found.failure.remedy for found in diagnoses))):
        advice += f" {_ABOUT_FLAGS}"
    findings = [_finding(found) for found in diagnoses[:_MOST_FINDINGS]]
    return Report(**fields, next=advice, diagnosis=findings, output=_output(state), omitted=omitted)


def _cut(result: Result) -> tuple[dict[str, Any], list[str]]:
    fields, omitted = dict(result), []
    for name, most in _MOST_ITEMS.items():
        if rest := fields[name][most:]:
            omitted.append(f"{len(rest):,} more of {name}")
        fields[name] = [shorten(text, 500) for text in fields[name][:most]]
    fields["findings"] = result.findings[: _MOST_ITEMS["unmet"]]
    checks = sorted(result.checks, key=lambda check: (check.outcome != "failed", check.outcome == "passed"))
    fields["checks"] = [
        check.model_copy(update={"name": shorten(check.name, 200), "reason": shorten(check.reason, 200)})
        for check in checks[:_MOST_CHECKS]
    ]
    for outcome, count in Counter(check.outcome for check in checks[_MOST_CHECKS:]).items():
        omitted.append(f"{counted(count, 'more check')}: {outcome}")
    clauses = sorted(result.clauses, key=lambda clause: clause.outcome == "passed")
    fields["clauses"] = [
        clause.model_copy(update={"text": shorten(clause.text, 300), "checks": clause.checks[:3]})
        for clause in clauses[:_MOST_CHECKS]
    ]
    for ending, count in Counter(clause.outcome for clause in clauses[_MOST_CHECKS:]).items():
        omitted.append(f"{counted(count, 'more clause')}: {ending}")
    if len(result.diff) > _DIFF_CHARACTERS:
        fields["diff"] = result.diff[:_DIFF_CHARACTERS].rpartition("\n")[0] + "\n[cut here]\n"
        omitted.append(f"The end of the diff. To apply it, use `sage export {result.run_id} --format patch`")
    return fields, omitted


def _finding(diagnosis: Diagnosis) -> Finding:
    failure = diagnosis.failure
    return Finding(
        kind=failure.kind,
        summary=shorten(failure.summary, 600),
        where=where(failure),
        calls=[f"{frame.path}:{frame.line} {frame.function}".strip() for frame in failure.frames[:-1]],
        detail=shorten(failure.detail, 1000),
        evidence=[shorten(fact, 400) for fact in diagnosis.evidence[:10]],
        remedy=failure.remedy,
    )


def _output(state: RunState) -> str:
    execution = state.delivered.execution if state.delivered else None
    if execution is None:
        return ""
    if execution.tests:  # above its summary are the runner's own frames
        return visible("\n".join((execution.stdout + execution.stderr).strip().splitlines()[-6:])[-1000:])
    printed = execution.use.transcript if execution.use and execution.use.transcript.strip() else execution.stdout
    return visible(f"{printed[-1000:]}\n{execution.stderr[-600:]}".strip())


def _unfinished(result: Result, run: StoredRun) -> str:
    if result.status == "waiting":
        return f"It awaits the user's review or answers: `sage resume {run.id}`."
    cause = run.activity().error or "It was cancelled, or its process ended."
    return f"There is no verdict. {cause} Nothing is lost: `sage resume {run.id}` goes on with it."


def _passed(result: Result, state: RunState, settings: Settings) -> str:
    sentences = [f"{HEADINGS[result.assurance]}."]
    if result.assurance in ("ran", "agreed"):
        sentences.append("Read `output`, or give expect_output or tests.")
    if result.pins:
        sentences.append("It passes only with the older releases in `pins`; the code was not migrated to newer ones.")
    if result.output_dir and (state.job.from_scratch or result.changed_files):
        sentences.append(f"The files are written, in {result.output_dir}.")
    elif state.job.from_scratch:
        sentences.append(f"Nothing was written. `sage export {result.run_id} -o DIR` writes the project.")
    elif result.changed_files and not state.job.delivers:
        sentences.append("`diff` has new tests, which the user may keep.")
    elif result.changed_files:
        sentences.append(
            f"That is true only with `diff`, and the folder is unchanged. To apply it, call again with apply: true, "
            f"or run `sage export {result.run_id} --format patch | patch -p1 --binary` in {settings.source_dir}."
        )
    else:
        sentences.append("Nothing has to change.")
    return " ".join([*sentences, "Read `warnings` too." if result.warnings else ""]).strip()


def _failed(result: Result, state: RunState) -> str:
    if result.stop_reason == "assurance_too_low":
        return f"{HEADINGS[result.assurance]}. {' '.join(result.unmet)} `diff` or `output_dir` has the result."
    if commands := how_to_rule(result.run_id, state):
        return f"Ask the user the question in `unmet`. They answer with `{commands[0]}` or `{commands[1]}`."
    if result.stop_reason == "in_doubt":
        return "It runs, but `unmet` shows that it may well be wrong. Repair that, and call check."
    if result.stop_reason in ("changed_meanwhile", "needs_permission") or state.delivered is None:
        return "It is not verified, and nothing was written. `unmet` and `warnings` say why."
    if result.findings:
        return "The change fails. Mend each of `findings` without weakening a test, and call audit again."
    if not state.job.delivers:
        return "It fails. Repair what `diagnosis` shows and call check again, or call fix, whose rules cost no tokens."
    if state.job.from_scratch:
        place = f"is in {result.output_dir}" if result.output_dir else "is in `diff`, and was not written"
        return f"It is not verified. The best attempt {place}; `diagnosis` shows what is left to repair."
    if not result.diff:
        return "It is not verified, and the folder is unchanged. Repair what `diagnosis` shows, then call check."
    return (
        "It is not verified, and the folder is unchanged. `diff` gets it further, but is unconfirmed. Read it, and "
        f"apply it with `sage export {result.run_id} --format patch | patch -p1 --binary` in the folder. Then repair "
        "what `diagnosis` shows is left, and call check."
    )
