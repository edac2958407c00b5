"""Having the coder change one file: a long one by search and replace, and a short one whole."""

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
from .context import file_excerpt
from .orientation import background

LONGEST_WRITTEN_WHOLE = 2_000
ROOMS = (8_000, 16_000, 48_000)
"""How many characters of the file each try shows."""
_ROOM_FOR_OTHERS = 2_000
_MOST_OTHERS = 3


def edit_prompt(spec: Spec, edit: Edit, files: ProjectFiles, failure: Failure | None, cause: str, room: int) -> Prompt:
    topic = " ".join(
        [edit.instruction, edit.find, edit.replace, cause, spec.goal if spec.job.changes_behaviour else ""]
    )
    failing = [frame.line for frame in (failure.frames if failure else []) if frame.path == edit.path]
    target = file_excerpt(files, edit.path, failing[-2:], topic, room)
    planned = [file.path for file in spec.plan.files] if spec.plan and spec.job.changes_behaviour else []
    others = [path for path in dict.fromkeys([*planned, *files.project.files]) if path != edit.path and path in files]
    context = [
        Section(fenced(path, file_excerpt(files, path, [], topic, _ROOM_FOR_OTHERS)), Priority.BACKGROUND)
        for path in others[:_MOST_OTHERS]
    ]
    ask = "\n".join([*change_lines(edit, failure, cause), f"Make that change in {edit.path}, and no other."])
    sections = [*task_sections(spec), circumstances(spec), *background(files, [edit.path]), *context]
    return Prompt("editor", (*sections, Section(fenced(edit.path, target)), Section(ask)))


def whole_file(call: Call, path: str) -> str:
    """Empty if the reply has none."""
    written = parse_files(call.reply, [path], call.cut_off)
    return next((text for name, text in written.items() if name.removeprefix("./") == path), "")


def edited(call: Call, path: str, text: str, may_shrink: bool) -> str:
    """The file after a reply of either form. Raises ValueError with the reason to ask again.

    Unless it `may_shrink`, a block of under half the file's length is taken for a fragment.
    """
    replacements = parse_replacements(call.reply)
    if replacements and call.cut_off:
        raise ValueError("it was cut off, so keep it shorter")
    for find, replace in replacements:
        text = replaced(path, text, find, replace) if find.strip() else _appended(text, replace)
    if replacements:
        return text
    whole = whole_file(call, path)
    is_fragment = (len(whole) < len(text) // 2 and not may_shrink) or (has_gaps(whole) and not has_gaps(text))
    if not whole or is_fragment:
        raise ValueError("it has no SEARCH block, nor the whole file")
    return whole


def _appended(text: str, lines: str) -> str:
    return text.removesuffix("\n") + "\n" + lines
