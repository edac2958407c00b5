"""What each role is told. A slow local model reads every word, so nothing is said that is not needed."""

from collections.abc import Sequence
from itertools import islice

from ..diagnosis.failures import where
from ..llm.prompt import Priority, Prompt, Section, fenced
from ..state.attempt import Attempt
from ..state.diagnosis import Diagnosis
from ..state.replies import Edit, Plan, PlannedFile
from ..state.run import RunState
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .excerpts import source_sections

_PREVIEWED_INPUTS = 12


def _task(state: RunState) -> list[Section]:
    """It opens every prompt of a run, so that a server can reuse what it has read."""
    lines = [f"{'Requested change' if state.task == 'change' else 'Goal'}: {state.goal}"] * bool(state.goal)
    lines += [f"It is run with: {state.command}"] * bool(state.command)
    lines += [f"Hint from the user: {hint}" for hint in state.hints]
    sections = [Section("\n".join(lines))]
    for file in state.inputs[:_PREVIEWED_INPUTS]:
        text = f"Input file {file.path} (exists already; read it, never write it):\n{file.preview}"
        sections.append(Section(text, Priority.IMPORTANT))
    if others := [file.path for file in state.inputs[_PREVIEWED_INPUTS:]]:
        sections.append(Section(f"{len(others)} more input files: {', '.join(others[:30])}", Priority.USEFUL))
    return sections


def _musts(state: RunState) -> Section:
    musts = [str(criterion) for criterion in state.criteria if criterion.binding]
    return Section(f"It passes only if it {', '.join(musts)}." if musts else "")


def planner_prompt(state: RunState) -> Prompt:
    return Prompt("planner", (*_task(state), _musts(state)))


def change_prompt(state: RunState, files: ProjectFiles) -> Prompt:
    kept = Section(f"It is run with: python {files.project.entry_point}" if not state.command else "")
    return Prompt("change", (*_task(state), kept, _musts(state), *source_sections(files, [], state.goal, wide=True)))


def draft_prompt(state: RunState, written: dict[str, str], wanted: Sequence[str], notes: Sequence[str]) -> Prompt:
    """Asks for `wanted`, given the files already `written`."""
    assert state.plan is not None
    plan = state.plan
    outline = [_outline(file, plan) for file in plan.files]
    lines = ["Files:", *outline] if len(outline) > 1 or not state.options.adaptive else []
    lines += [f"It runs as: python {plan.entry_point}"] * (not state.command and len(outline) > 1)
    if not state.options.adaptive or state.options.review:
        lines = [plan.description, *lines, f"Packages: {', '.join(plan.requirements) or 'none'}"]
    done = [Section(fenced(path, text), Priority.USEFUL) for path, text in written.items()]
    ask = Section("\n".join([*notes, f"Write {', '.join(wanted)}."]))
    return Prompt("coder", (*_task(state), _musts(state), Section("\n".join(lines)), *done, ask))


def _outline(file: PlannedFile, plan: Plan) -> str:
    uses = ", ".join(other.path for other in plan.files if other.path in file.depends_on and other is not file)
    return (
        f"- {file.path}"
        + (f": {shorten(file.purpose, 300)}" if file.purpose else "")
        + (f" (uses {uses})" if uses else "")
    )


def rewrite_prompt(state: RunState, edit: Edit, files: ProjectFiles, cause: str) -> Prompt:
    diagnosis = state.diagnosis(state.repair.base) if state.repair else None
    lines = [f"It failed with: {diagnosis.failure.summary}\n{where(diagnosis.failure)}".strip()] if diagnosis else []
    lines += [f"Cause: {cause}"] * bool(cause) + [f"Change: {edit.instruction}"] * bool(edit.instruction)
    if edit.replace:
        lines.append(
            f"Replace:\n{edit.find}\nwith:\n{edit.replace}" if edit.find else f"Suggested code:\n{edit.replace}"
        )
    others = [path for path in files.project.files if path != edit.path and path.endswith(".py")]
    if state.plan and not state.generated:
        others += [
            file.path for file in state.plan.files if file.path in files and file.path not in (edit.path, *others)
        ]
    context = [Section(fenced(path, shorten(files.text(path), 4000)), Priority.BACKGROUND) for path in others[:5]]
    target = Section(fenced(edit.path, files.text(edit.path)) if edit.path in files else "")
    ask = Section("\n".join([*lines, f"Write the whole of {edit.path} with that change, and keep the rest as it is."]))
    return Prompt("coder", (*_task(state), *context, target, ask))


def feedback_prompt(
    state: RunState, attempt: Attempt, diagnosis: Diagnosis, files: ProjectFiles, advice: Sequence[str], wide: bool
) -> Prompt:
    """`advice` is what was tried and what lessons suggest. A `wide` prompt adds raw output and more of the source."""
    failure = diagnosis.failure
    callers = (f"called from {frame.path}:{frame.line}" for frame in islice(reversed(failure.frames), 1, 4))
    headline = "\n".join(filter(None, [f"Failure: {failure.summary}", where(failure), *callers]))
    sections = [
        *_task(state),
        _musts(state),
        *source_sections(files, failure.frames, failure.summary, wide, state.protected),
        Section(f"Requirements: {', '.join(attempt.project.requirements[:60]) or 'none'}", Priority.USEFUL),
        Section(headline),
        Section(failure.detail, Priority.IMPORTANT),
        Section("\n".join(diagnosis.evidence), Priority.IMPORTANT),
    ]
    if attempt.execution and (wide or not state.options.uses("evidence")) and failure.kind not in ("unmet", "exit"):
        streams = {"stdout": attempt.execution.stdout, "stderr": attempt.execution.stderr}
        sections += [
            Section(f"{name}:\n{shorten(text, 2500)}", Priority.USEFUL) for name, text in streams.items() if text
        ]
    return Prompt("feedback", (*sections, Section("\n".join(advice), Priority.IMPORTANT)))
