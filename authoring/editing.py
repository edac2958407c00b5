"""Having the coder change files: with its tools, by search and replace, or by writing them whole."""

from collections.abc import Sequence

from ..llm.code_blocks import parse_files
from ..llm.prompt import Priority, Prompt, Section, fenced
from ..llm.replacements import parse_replacements
from ..repair.matching import replaced
from ..source.outline import has_gaps
from ..state.call import Call
from ..state.diagnosis import Failure
from ..state.replies import Edit
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .briefs import change_lines, circumstances, task_sections
from .context import BUDGET, project_sections

LONGEST_WRITTEN_WHOLE = 2_000
LONGEST_FOR_A_SMALL_MODEL = 8_000


def edit_prompt(
    spec: Spec, edit: Edit, others: Sequence[Edit], files: ProjectFiles, failure: Failure | None, cause: str
) -> Prompt:
    """`others` are the edits of the same change that are still to be made."""
    context = project_sections(spec, files, f"{edit.instruction} {spec.goal}", failure.frames if failure else ())
    context = [section for section in context if not section.text.startswith(f"{edit.path}\n")]
    text = files.text(edit.path) if edit.path in files else ""
    is_long = len(text) > BUDGET  # a model with tools reads what it needs
    target = Section(fenced(edit.path, text) if text else "", Priority.IMPORTANT, False if is_long else None)
    ask = "\n".join([*change_lines(edit, failure, cause), f"Make that change in {edit.path}."])
    rest = ["Make the rest of the change now too, in these files and any other that needs it:"]
    rest += [f"- {other.path}: {other.instruction}" for other in others]
    whole_change = Section(
        "\n".join(rest) if others else "You may change any other file that needs it.", with_tools=True
    )
    return Prompt("editor", (*task_sections(spec), circumstances(spec), *context, target, Section(ask), whole_change))


def whole_file(call: Call, path: str) -> str:
    """Empty if the reply has none."""
    written = parse_files(call.reply, [path], call.cut_off)
    return next((text for name, text in written.items() if name.removeprefix("./") == path), "")


def edited(call: Call, path: str, files: ProjectFiles, may_shrink: bool) -> dict[str, str]:
    """The file after a reply of either form, and any other that its blocks name. Raises ValueError.

    Unless it `may_shrink`, a block of under half the file's length is taken for a fragment.
    """
    replacements = parse_replacements(call.reply)
    if replacements and call.cut_off:
        raise ValueError("it was cut off, so keep it shorter")
    texts, target = {path: files.text(path) if path in files else ""}, path
    for find, replace, heading in replacements:
        is_a_new_file = not find.strip() and heading.endswith(".py") and " " not in heading
        target = heading if heading in files or heading in texts or is_a_new_file else target
        text = texts.setdefault(target, files.text(target) if target in files else "")
        texts[target] = replaced(target, text, find, replace) if find.strip() else _appended(text, replace)
    if replacements and (texts[path] or path in files):
        return texts
    text, whole = texts[path], "" if replacements else whole_file(call, path)
    is_fragment = (len(whole) < len(text) // 2 and not may_shrink) or (has_gaps(whole) and not has_gaps(text))
    if not whole or is_fragment:
        raise ValueError(f"it has no SEARCH block for {path}, nor the whole file")
    return {path: whole}


def _appended(text: str, lines: str) -> str:
    return f"{text.removesuffix(chr(10))}\n{lines}" if text else lines
