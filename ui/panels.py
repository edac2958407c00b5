"""The parts of a run's state, each as HTML: plan, tests, failure, repair, checks, rulings, output and model calls."""

import difflib
from collections.abc import Sequence

from ..diagnosis.failures import where
from ..runs.timeline import author_of, words_for
from ..runs.wording import remark_on, smoke_claims
from ..source.testcases import case_name, only_cases
from ..state.attempt import Attempt, Repair
from ..state.call import Call
from ..state.challenge import Challenge
from ..state.diagnosis import Diagnosis
from ..state.execution import SmokeCheck
from ..state.project import Environment
from ..state.run import RunState
from ..state.suite import Ruling, Suite
from ..state.text import counted
from ..workspace.files import ProjectFiles
from .markup import Html, block, bullets, chips, diff_block, label, table, tag

_RULERS = {
    "judge": "By the judge",
    "reviewer": "By the reviewer",
    "drafts": "By independent drafts",
    "user": "By you",
    "nobody": "With no judge",
}
_MOST_FAILED_TESTS = 50
_MOST_SMOKE_CHECKS = 100


def request(state: RunState) -> list[Html]:
    parts = [label("Goal"), tag("p.prose", state.goal)] if state.goal else []
    if state.inputs:
        parts += [label("Inputs"), chips(file.path for file in state.inputs[:50])]
    wishes = [f"writes {path}" for path in state.options.expect_files]
    wishes += [f'prints "{text}"' for text in state.options.expect_output]
    return [*parts, label("It must"), bullets(["run cleanly", *wishes])]


def plan(state: RunState) -> list[Html]:
    if state.plan is None:
        return []
    rows = [(tag("code", file.path), file.purpose) for file in state.plan.files]
    parts = [label("Plan"), tag("p.prose", state.plan.description), table(["File", "Purpose"], rows)]
    if state.plan.interface:
        parts += [label("Interface"), block(state.plan.interface)]
    if state.plan.requirements:
        parts += [label("Requirements"), chips(state.plan.requirements)]
    for title, items in {
        "Clauses": state.plan.clauses,
        "Assumptions": state.plan.assumptions,
        "Guesses": state.plan.questions,
    }.items():
        parts += [label(title), bullets(items, "prose")] if items else []
    return parts + criteria(state)


def criteria(state: RunState) -> list[Html]:
    wanted = [f"{criterion}{'' if criterion.binding else ' (not required)'}" for criterion in state.criteria]
    least = "exits 0" if state.kind == "script" else f"passes the smoke checks of its kind, {state.kind}"
    return [label("It passes if it"), bullets([least, *wanted])]


def tests(suite: Suite) -> list[Html]:
    parts = []
    for path, source in suite.files.items():
        parts += [label("Acceptance tests"), tag("p", tag("code", path)), block(source)]
    for test, source in suite.proposals.items():
        proposed = only_cases(source, [case_name(test)])
        parts += [label("Proposed update of your test"), tag("p", tag("code", test)), block(proposed)]
    return parts


def planted_faults(challenge: Challenge) -> list[Html]:
    tones, rows = {"caught": "good", "survived": "setback", "not run": ""}, []
    for mutant in challenge.mutants:
        outcome = tag(f"span.badge.{tones[mutant.outcome]}", mutant.outcome)
        rows.append([outcome, mutant.clause or "", tag("code", mutant.where), mutant.change])
    return [label("Planted faults"), table(["Outcome", "Clause", "Where", "Change"], rows)] if rows else []


def ruling(made: Ruling, test_file: str) -> list[Html]:
    tone = {"upheld": "bad", "withdrawn": "fair", "undecided": "setback"}[made.outcome]
    parts = [tag(f"span.badge.{tone}", _RULERS[made.by]), tag("p", tag("b", words_for(made))), tag("p", made.reason)]
    if test_file:
        parts += [label("The test"), block(only_cases(test_file, [case_name(made.check)]))]
    if made.evidence:
        parts += [label("The signs" if made.about == "repair" else "What happened"), block(made.evidence)]
    return [tag("div.card", *parts)]


def environment(found: Environment) -> list[Html]:
    if found.error:
        return [label("The installer said"), block(found.error)]
    return [label("Installed"), chips([f"Python {found.python}", *found.pins])]


def failure(diagnosis: Diagnosis | None) -> list[Html]:
    if diagnosis is None:
        return []
    found = diagnosis.failure
    place = [tag("code", where(found))] if found.frames else []
    return [label(f"Failure of attempt {diagnosis.attempt}"), tag("div.notice.bad", tag("div", found.summary), *place)]


def evidence(diagnosis: Diagnosis) -> list[Html]:
    parts = [label("Evidence"), bullets(diagnosis.evidence, "prose")] if diagnosis.evidence else []
    if diagnosis.failure.detail.strip():
        parts += [label("Detail"), block(diagnosis.failure.detail)]
    return parts


def repair(made: Repair | None, title: str = "Repair") -> list[Html]:
    if made is None:
        return []
    result = made.result
    origin = tag("span.badge.origin", f"By {author_of(made)}")
    changes = [f"{edit.action} {edit.path}" for edit in result.edits]
    changes += [f"add {name}" for name in result.add_requirements]
    changes += [f"remove {name}" for name in result.remove_requirements]
    cause = "A fresh draft, in place of another repair." if made.redraft else result.root_cause
    return [label(title), tag("div.card", origin, tag("p.prose", cause), chips(dict.fromkeys(changes)))]


def proposed_edits(made: Repair | None, before: ProjectFiles) -> list[Html]:
    """As they were asked for, which is all there is to see of a repair that was refused."""
    parts = []
    for edit in made.result.edits if made else ():
        old = before.text(edit.path) if edit.action == "create" and edit.path in before else edit.find
        lines = list(difflib.unified_diff(old.splitlines(), edit.replace.splitlines(), lineterm=""))[3:]
        parts += [label("Proposed edit"), tag("p.prose", tag("code", edit.path), f" {edit.instruction}")]
        if lines:
            parts.append(diff_block("\n".join(lines)))
    return parts


def changes(text: str) -> list[Html]:
    return [label("Diff"), diff_block(text)] if text else []


def checks(attempt: Attempt, suite: Suite) -> list[Html]:
    rows = _smoke_rows(attempt)
    for check in attempt.checks:
        if remark := remark_on(check, suite):
            counts = check.met and check.strength != "empty"
            rows.append(tag("li.good" if counts else "li.setback", check, tag("span.badge", remark)))
        else:
            rows.append(tag("li.good" if check.met else "li.bad", check))
    if attempt.tests:
        if attempt.tests.passed:
            rows.append(tag("li.good", f"passes {attempt.tests.tally}"))
        for test in sorted(attempt.tests.having("failed"))[:_MOST_FAILED_TESTS]:
            rows.append(tag("li.bad", f"passes {test}"))
    if attempt.rejected:
        rows.append(tag("li.setback", f"rejected: {attempt.rejected}"))
    parts = [label(f"Checks of attempt {attempt.number}"), tag("ul.checks", *rows)]
    if attempt.signs:
        signs = (tag("li.setback", sign.text) for sign in attempt.signs)
        parts += [label("Signs that the repair hides the problem"), tag("ul.checks", *signs)]
    return parts


def _smoke_rows(attempt: Attempt) -> list[Html]:
    execution = attempt.execution
    if execution is None or attempt.stage in ("install", "compile"):
        return [tag("li.bad", f"does not {attempt.stage}")]
    smoke = execution.use.checks if execution.use else []
    passed = [check for check in smoke if check.passed]
    failed = [check for check in smoke if not check.passed]
    rows = [_smoke_row(check) for check in passed[:_MOST_SMOKE_CHECKS]]
    if rest := passed[_MOST_SMOKE_CHECKS:]:
        rows.append(tag("li.good", f"passes {counted(len(rest), 'more smoke check')}"))
    rows += map(_smoke_row, failed[:_MOST_SMOKE_CHECKS])
    if attempt.stage != "finished" and not failed:
        ending = f"stopped at {execution.limit}" if execution.limit else f"exit code {execution.exit_code}"
        rows.append(tag("li.bad", f"exits 0 ({ending})"))
    return rows or [tag("li.good", claim) for claim in smoke_claims(attempt)]


def _smoke_row(check: SmokeCheck) -> Html:
    words = f"{check.name} ({check.detail})" if check.detail else check.name
    return tag("li.good" if check.passed else "li.bad", words)


def output(attempt: Attempt) -> list[Html]:
    execution = attempt.execution
    if execution is None:
        return environment(attempt.environment) if attempt.environment.error else []
    transcript = execution.use.transcript if execution.use else ""
    texts = {"Transcript": transcript, "Standard output": execution.stdout, "Standard error": execution.stderr}
    parts = []
    for name, text in texts.items():
        if text.strip():
            parts += [label(name), block(text)]
    return parts or [tag("p.muted", "It printed nothing.")]


def calls(made: Sequence[Call]) -> list[Html]:
    """Whole, however long: this is where the exact words are looked up."""
    parts = []
    for call in made:
        cost = f"{call.prompt_tokens:,} tokens in, {call.completion_tokens:,} out, {call.seconds:.1f} s"
        parts.append(tag("p", tag("b", call.model), tag("span.muted", f" as {call.role}: {cost}")))
        texts = [(f"Prompt ({message.role})", message.content) for message in call.messages]
        texts.append(("Reply (cut off)" if call.cut_off else "Reply", call.reply))
        texts += [(f"Tool call ({one.name})", one.arguments) for one in call.tool_calls]
        texts += [("Another reply", reply) for reply in call.other_replies]
        for name, text in texts:
            parts += [label(name), tag("div.block", tag("pre", text))]
    return parts or [tag("p.muted", "No model was called in this step.")]
