"""What each role is told. A slow local model reads every word, so nothing is said that is not needed."""

from collections.abc import Iterator, Sequence
from itertools import islice

from ..diagnosis.failures import where
from ..judging.layout import with_suite, with_updates
from ..kinds.catalogue import KINDS
from ..llm.prompt import Priority, Prompt, Section, fenced
from ..source.testcases import case_name
from ..state.attempt import Attempt
from ..state.diagnosis import Diagnosis, Failure
from ..state.paths import PYTHON_SUFFIXES, runs_tests
from ..state.replies import Edit, Plan, PlannedFile
from ..state.requirements import is_requirement, names_of
from ..state.spec import Spec
from ..state.text import counted, shorten
from ..workspace.files import ProjectFiles
from ..workspace.suites import coders_tests
from .context import project_sections
from .orientation import background
from .updates import sources_of

PREVIEWED_INPUTS = 12
_TESTS_STAY = "You may not edit the tests, nor write a conftest.py or settings for pytest."
_ABOUT_SETTINGS = (
    "It reads these settings from the environment, and if one that it needs is unset, it stops and names it. "
    "Runs and tests get these examples, which are no defaults for a secret or an address:"
)
_MOST_OTHER_CAUSES = 5
_READ_THE_REST = (
    "An input with … in its preview is longer than that. The read tool gives all of it, a PDF's text too. "
    "If it says what to build, read it, and do not guess."
)


def task_sections(spec: Spec) -> list[Section]:
    """It opens every prompt of a run, so that a server can reuse what it has read."""
    lines = [f"{spec.job.heading}: {spec.goal}"] if spec.goal else []
    if spec.command:
        is_one_line = spec.kind == "script" or not spec.adds_tests
        lines.append(
            f"It is run with: {spec.command if is_one_line else spec.command.replace(' && ', ', and tested with: ')}"
        )
    lines += [f"Hint from the user: {hint}" for hint in spec.hints if hint != spec.goal]
    sections = [Section("\n".join(lines))]
    for file in spec.inputs[:PREVIEWED_INPUTS]:
        text = f"Input file {file.path} (exists already; read it, never write it):\n{file.preview}"
        sections.append(Section(text, Priority.IMPORTANT))
    if any("…" in file.preview for file in spec.inputs):
        sections.append(Section(_READ_THE_REST, with_tools=True))
    if others := [file.path for file in spec.inputs[PREVIEWED_INPUTS:]]:
        sections.append(Section(f"{len(others)} more input files: {', '.join(others[:30])}", Priority.USEFUL))
    if spec.plan and spec.plan.interface:
        sections.append(Section(f"Interface, which both the code and the tests follow:\n{spec.plan.interface}"))
    if settings := spec.manual.settings:
        lines = [f"{setting.name}={setting.example}" for setting in settings]
        sections.append(Section("\n".join([_ABOUT_SETTINGS, *lines])))
    if examples := spec.manual.examples:
        sections.append(Section("\n".join(["Its README's examples, which must succeed in this order:", *examples])))
    if spec.plan and (decided := [*spec.plan.assumptions, *spec.plan.questions]):
        sections.append(Section("\n".join(["Assumed, unless a hint from the user says otherwise:", *decided])))
    return sections


def numbered_clauses(spec: Spec) -> Section:
    if len(spec.clauses) == 1:
        return Section("All of it is clause 1.")
    lines = [f"Clause {number}: {shorten(spec.clauses[number - 1], 6000)}" for number in spec.own_clauses]
    return Section("\n".join([*_about_the_part(spec), *lines]))


def _about_the_part(spec: Spec) -> list[str]:
    if not spec.parts:
        return []
    lines = [
        f"The project is built in parts. Your work is only on {spec.parts[spec.part].name}, with the clauses below."
    ]
    if earlier := spec.parts[: spec.part]:
        lines.append(f"These work already, and may be used: {', '.join(part.name for part in earlier)}.")
    if later := spec.later_parts:
        names = ", ".join(part.name for part in later)
        lines.append(f"These come later, so rely neither on them nor on their absence: {names}.")
    return lines


def circumstances(spec: Spec) -> Section:
    """The published method's prompts say the same of every run."""
    if not spec.policy.tailors_prompts:
        return Section("")
    facts = spec.facts
    python = " ".join(["Python", *facts.python.rsplit(".", 1)[:1]]).strip()
    lines = [f"It has {python} and {'the' if facts.network else 'no'} network."]
    is_run_by_its_tests = spec.kind == "library" or runs_tests(spec.program_only().command)
    if spec.job.from_scratch or not is_run_by_its_tests:  # a user's project is laid out as its owner likes
        lines.insert(0, KINDS[spec.kind].brief)
    if spec.manual.calls_outside and not facts.network:
        lines.append("Write the real calls all the same: its tests point it at stand-ins for the outside.")
    if facts.versions:
        lines.append(f"Installed if imported: {', '.join(facts.versions)}.")
    return Section(" ".join(lines))


def _instructions(role: str, spec: Spec) -> str:
    return spec.policy.prompt_prefix + role


def musts(spec: Spec) -> Section:
    """Without an earlier expectation that the request may do away with."""
    sure = [criterion for criterion in spec.criteria if criterion.source == "goal" or not criterion.disputable]
    binding = [str(criterion) for criterion in sure if criterion.binding]
    return Section(f"It passes only if it {', '.join(binding)}." if binding else "")


def planner_prompt(spec: Spec) -> Prompt:
    return Prompt(
        _instructions("planner", spec),
        (*task_sections(spec), Section(f"Its kind is: {spec.options.kind}" if spec.options.kind else ""), musts(spec)),
    )


def change_prompt(spec: Spec, files: ProjectFiles) -> Prompt:
    kept = Section(f"It is run with: {KINDS[spec.kind].usage(files, None)[0]}" if not spec.command else "")
    sources = project_sections(spec, files, spec.goal)
    return Prompt(
        _instructions("change", spec), (*task_sections(spec), circumstances(spec), kept, musts(spec), *sources)
    )


def draft_prompt(
    spec: Spec, plan: Plan, written: dict[str, str], wanted: Sequence[str], notes: Sequence[str]
) -> Prompt:
    """Asks for `wanted`, given the files already `written`."""
    lines = []
    if len(plan.files) > 1 or not spec.policy.tailors_prompts:
        lines += ["Files:", *(_outline(file, plan) for file in plan.files)]
    if len(plan.files) > 1 and not spec.command and plan.entry_point:
        lines.append(
            f"It runs as: python {plan.entry_point}" if spec.kind == "script" else f"Entry point: {plan.entry_point}"
        )
    if not spec.policy.tailors_prompts or spec.options.review:
        lines = [plan.description, *lines, f"Packages: {', '.join(plan.requirements) or 'none'}"]
    kept = spec.kept.project.files if spec.kept else {}
    left_to_read = kept.keys() - (spec.parts[spec.part].files if kept else ())
    done = [
        Section(fenced(path, text), Priority.USEFUL, False if path in left_to_read else None)
        for path, text in written.items()
    ]
    if spec.parts or spec.specification:
        done.append(numbered_clauses(spec))
    if kept:
        notes = [*notes, f"Written already: {', '.join(kept)}. Change those that need it, and keep what they do."]
    ask = Section("\n".join([*notes, f"Write {', '.join(wanted) or 'the files that change'}."]))
    return Prompt(
        _instructions("coder", spec),
        (*task_sections(spec), circumstances(spec), musts(spec), Section("\n".join(lines)), *done, ask),
    )


def _outline(file: PlannedFile, plan: Plan) -> str:
    line = f"- {file.path}"
    if file.purpose:
        line += f": {shorten(file.purpose, 300)}"
    if uses := [other.path for other in plan.files if other.path in file.depends_on and other is not file]:
        line += f" (uses {', '.join(uses)})"
    return line


def change_lines(edit: Edit, failure: Failure | None, cause: str) -> list[str]:
    lines = [f"It failed with: {failure.summary}\n{where(failure)}".strip()] if failure else []
    if cause:
        lines.append(f"Cause: {cause}")
    if edit.instruction:
        lines.append(f"Change: {edit.instruction}")
    if edit.replace and edit.find:
        lines.append(f"Replace:\n{edit.find}\nwith:\n{edit.replace}")
    elif edit.replace:
        lines.append(f"Suggested code:\n{edit.replace}")
    return lines


def rewrite_prompt(spec: Spec, edit: Edit, files: ProjectFiles, failure: Failure | None, cause: str) -> Prompt:
    lines = change_lines(edit, failure, cause)
    related = [path for path in files.project.files if path.endswith(PYTHON_SUFFIXES)]
    if spec.plan and spec.job.changes_behaviour:
        related += [file.path for file in spec.plan.files if file.path in files]
    others = [path for path in dict.fromkeys(related) if path != edit.path]
    context = [Section(fenced(path, shorten(files.text(path), 4000)), Priority.BACKGROUND) for path in others[:5]]
    if spec.policy.tailors_prompts:
        context = [*background(files, [edit.path]), *context]
    target = Section(fenced(edit.path, files.text(edit.path)) if edit.path in files else "")
    ask = Section("\n".join([*lines, f"Write the whole of {edit.path} with that change, and keep the rest as it is."]))
    return Prompt(_instructions("coder", spec), (*task_sections(spec), circumstances(spec), *context, target, ask))


def feedback_prompt(
    spec: Spec, attempt: Attempt, diagnosis: Diagnosis, files: ProjectFiles, advice: Sequence[str], wide: bool
) -> Prompt:
    """`advice` is what was tried and what lessons suggest. A `wide` prompt adds raw output and more of the source."""
    failure = diagnosis.failure
    relation = "also at" if failure.kind == "unmet" else "called from"
    callers = (f"{relation} {frame.path}:{frame.line}" for frame in islice(reversed(failure.frames), 1, 4))
    headline = "\n".join(filter(None, [f"Failure: {failure.summary}", where(failure), *callers]))
    topic = f"{failure.summary} {spec.goal}" if spec.job.changes_behaviour else failure.summary
    shown = files.without(coders_tests(files, spec.options)) if not failure.frames else files
    sources = project_sections(spec, shown, topic, failure.frames, wide)
    is_tailored = spec.policy.tailors_prompts
    is_only_a_report = is_tailored and failure.kind == "unmet" and runs_tests(spec.program_only().command)
    is_only_a_report = is_only_a_report and all(check.criterion.kind == "test" for check in attempt.unmet)
    sections = [
        Section(f"Requirements: {', '.join(attempt.project.requirements[:60]) or 'none'}", Priority.USEFUL),
        Section(headline),
        Section(_raised_in(attempt) if is_tailored else "", Priority.USEFUL),
        Section(_installed(attempt) if is_tailored else "", Priority.USEFUL),
        Section("" if is_only_a_report else failure.detail, Priority.IMPORTANT),
        *_failing_tests(attempt, files, spec),
        Section("\n".join(diagnosis.evidence), Priority.IMPORTANT),
        Section(_other_causes(diagnosis, attempt), Priority.USEFUL),
        Section(
            _TESTS_STAY if attempt.causes and spec.job.only_repairs and spec.policy.tailors_prompts else "",
            Priority.USEFUL,
        ),
    ]
    if attempt.execution and (wide or not spec.policy.gathers_evidence) and failure.kind not in ("unmet", "exit"):
        streams = {"stdout": attempt.execution.stdout, "stderr": attempt.execution.stderr}
        sections += [
            Section(f"{name}:\n{shorten(text, 2500)}", Priority.USEFUL) for name, text in streams.items() if text
        ]
    sections.append(Section("\n".join(advice), Priority.IMPORTANT))
    opening = [*task_sections(spec), circumstances(spec), musts(spec)]
    opening += [numbered_clauses(spec)] if spec.parts else []
    return Prompt(_instructions("feedback", spec), (*opening, *sources, *sections))


def _other_causes(diagnosis: Diagnosis, attempt: Attempt) -> str:
    if not diagnosis.others:
        return ""
    causes = {cause.key: cause for cause in attempt.causes}
    lines = ["Other tests fail for other causes. Mend those too where the repair is plain:"]
    for other in diagnosis.others[:_MOST_OTHER_CAUSES]:
        cause = causes[other.cause]
        said = shorten(" ".join((cause.failures or cause.tests)[0].split()), 240)
        lines.append(f"- {counted(len(cause.tests), 'test')}, such as {said}\n  {where(other.failure)}".rstrip())
    if more := diagnosis.others[_MOST_OTHER_CAUSES:]:
        lines.append(f"- and {counted(len(more), 'more cause')}")
    return "\n".join(lines)


def _raised_in(attempt: Attempt) -> str:
    """The place in a library, where a look may start."""
    crash = attempt.crash
    if not crash or not crash.frames or crash.frames[-1].own or crash.exception == "AssertionError":
        return ""
    return f"Raised in {crash.frames[-1].path}:{crash.frames[-1].line}"


def _failing_tests(attempt: Attempt, files: ProjectFiles, spec: Spec) -> Iterator[Section]:
    """Never one that is still in dispute: a repair would bend the program to it, right or wrong."""
    failing = [check for check in attempt.unmet if check.criterion.kind == "test" and not check.disputed][:3]
    if failing:
        sources = source_of([check.name for check in failing], files, spec)
        yield Section(f"These tests fail, and may not be changed or run by you:\n{sources}", Priority.IMPORTANT)
    for check in failing:
        lines = [f"{case_name(check.name) or check.name}:", check.evidence]
        if (ruling := spec.suite.ruling(check.name)) and ruling.by == "judge":
            lines.append(f"A judge found the program wrong: {ruling.reason}")
        elif ruling and ruling.by == "user":
            lines.append(ruling.reason)
        elif spec.job.changes_behaviour and check.criterion.disputable:
            lines.append("No judge has confirmed it. Where it departs from the request, follow the request.")
        lines.append("Repair the cause, for every input and not just this one.")
        yield Section("\n".join(lines), Priority.IMPORTANT)


def source_of(tests: Sequence[str], files: ProjectFiles, spec: Spec) -> str:
    return "\n".join(sources_of(tests, with_suite(with_updates(files, spec.suite), spec)))


def _installed(attempt: Attempt) -> str:
    versions = attempt.environment.versions
    names = sorted(names_of(filter(is_requirement, attempt.project.requirements)) & versions.keys())[:20]
    return f"Installed versions: {', '.join(f'{name} {versions[name]}' for name in names)}" if names else ""
