"""What each role is told. A slow local model reads every word, so nothing is said that is not needed."""

from collections.abc import Sequence
from itertools import islice

from ..diagnosis.failures import where
from ..llm.prompt import Priority, Prompt, Section, fenced
from ..state.attempt import Attempt
from ..state.diagnosis import Diagnosis, Failure
from ..state.replies import Edit, Plan, PlannedFile
from ..state.spec import Spec
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .excerpts import source_sections

PREVIEWED_INPUTS = 12


def _task(spec: Spec) -> list[Section]:
    """It opens every prompt of a run, so that a server can reuse what it has read."""
    lines = []
    if spec.goal:
        lines.append(f"{'Requested change' if spec.changes_behaviour else 'Goal'}: {spec.goal}")
    if spec.command:
        lines.append(f"It is run with: {spec.command}")
    lines += [f"Hint from the user: {hint}" for hint in spec.hints]
    sections = [Section("\n".join(lines))]
    for file in spec.inputs[:PREVIEWED_INPUTS]:
        text = f"Input file {file.path} (exists already; read it, never write it):\n{file.preview}"
        sections.append(Section(text, Priority.IMPORTANT))
    if others := [file.path for file in spec.inputs[PREVIEWED_INPUTS:]]:
        sections.append(Section(f"{len(others)} more input files: {', '.join(others[:30])}", Priority.USEFUL))
    return sections


def _musts(spec: Spec) -> Section:
    musts = [str(criterion) for criterion in spec.criteria if criterion.binding]
    return Section(f"It passes only if it {', '.join(musts)}." if musts else "")


def planner_prompt(spec: Spec) -> Prompt:
    return Prompt("planner", (*_task(spec), _musts(spec)))


def change_prompt(spec: Spec, files: ProjectFiles) -> Prompt:
    kept = Section(f"It is run with: python {files.project.entry_point}" if not spec.command else "")
    return Prompt("change", (*_task(spec), kept, _musts(spec), *source_sections(files, [], spec.goal, wide=True)))


def draft_prompt(
    spec: Spec, plan: Plan, written: dict[str, str], wanted: Sequence[str], notes: Sequence[str]
) -> Prompt:
    """Asks for `wanted`, given the files already `written`."""
    lines = []
    if len(plan.files) > 1 or not spec.options.adaptive:
        lines += ["Files:", *(_outline(file, plan) for file in plan.files)]
    if len(plan.files) > 1 and not spec.command:
        lines.append(f"It runs as: python {plan.entry_point}")
    if not spec.options.adaptive or spec.options.review:
        lines = [plan.description, *lines, f"Packages: {', '.join(plan.requirements) or 'none'}"]
    done = [Section(fenced(path, text), Priority.USEFUL) for path, text in written.items()]
    ask = Section("\n".join([*notes, f"Write {', '.join(wanted)}."]))
    return Prompt("coder", (*_task(spec), _musts(spec), Section("\n".join(lines)), *done, ask))


def _outline(file: PlannedFile, plan: Plan) -> str:
    line = f"- {file.path}"
    if file.purpose:
        line += f": {shorten(file.purpose, 300)}"
    if uses := [other.path for other in plan.files if other.path in file.depends_on and other is not file]:
        line += f" (uses {', '.join(uses)})"
    return line


def rewrite_prompt(spec: Spec, edit: Edit, files: ProjectFiles, failure: Failure | None, cause: str) -> Prompt:
    lines = [f"It failed with: {failure.summary}\n{where(failure)}".strip()] if failure else []
    if cause:
        lines.append(f"Cause: {cause}")
    if edit.instruction:
        lines.append(f"Change: {edit.instruction}")
    if edit.replace and edit.find:
        lines.append(f"Replace:\n{edit.find}\nwith:\n{edit.replace}")
    elif edit.replace:
        lines.append(f"Suggested code:\n{edit.replace}")
    related = [path for path in files.project.files if path.endswith(".py")]
    if spec.plan and spec.changes_behaviour:
        related += [file.path for file in spec.plan.files if file.path in files]
    others = [path for path in dict.fromkeys(related) if path != edit.path]
    context = [Section(fenced(path, shorten(files.text(path), 4000)), Priority.BACKGROUND) for path in others[:5]]
    target = Section(fenced(edit.path, files.text(edit.path)) if edit.path in files else "")
    ask = Section("\n".join([*lines, f"Write the whole of {edit.path} with that change, and keep the rest as it is."]))
    return Prompt("coder", (*_task(spec), *context, target, ask))


def feedback_prompt(
    spec: Spec, attempt: Attempt, diagnosis: Diagnosis, files: ProjectFiles, advice: Sequence[str], wide: bool
) -> Prompt:
    """`advice` is what was tried and what lessons suggest. A `wide` prompt adds raw output and more of the source."""
    failure = diagnosis.failure
    callers = (f"called from {frame.path}:{frame.line}" for frame in islice(reversed(failure.frames), 1, 4))
    headline = "\n".join(filter(None, [f"Failure: {failure.summary}", where(failure), *callers]))
    sections = [
        *_task(spec),
        _musts(spec),
        *source_sections(files, failure.frames, failure.summary, wide, spec.protected),
        Section(f"Requirements: {', '.join(attempt.project.requirements[:60]) or 'none'}", Priority.USEFUL),
        Section(headline),
        Section(failure.detail, Priority.IMPORTANT),
        Section("\n".join(diagnosis.evidence), Priority.IMPORTANT),
    ]
    if attempt.execution and (wide or not spec.options.uses("evidence")) and failure.kind not in ("unmet", "exit"):
        streams = {"stdout": attempt.execution.stdout, "stderr": attempt.execution.stderr}
        sections += [
            Section(f"{name}:\n{shorten(text, 2500)}", Priority.USEFUL) for name, text in streams.items() if text
        ]
    return Prompt("feedback", (*sections, Section("\n".join(advice), Priority.IMPORTANT)))
