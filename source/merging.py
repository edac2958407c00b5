"""Following lines from one version of a text to another."""

from difflib import SequenceMatcher

from ..state.text import split_lines


def kept_lines(old: str, new: str) -> dict[int, int]:
    """For each line that both have, its number in `old` and its number in `new`."""
    kept: dict[int, int] = {}
    for start, new_start, size in SequenceMatcher(None, split_lines(old), split_lines(new)).get_matching_blocks():
        kept |= {start + offset: new_start + offset for offset in range(1, size + 1)}
    return kept


def with_change(text: str, before: str, after: str) -> str | None:
    """`text`, changed as `before` was changed into `after`. None if it lacks the lines that were changed."""
    lines, new_lines, kept = split_lines(text), split_lines(after), kept_lines(before, text)
    changes = SequenceMatcher(None, split_lines(before), new_lines).get_opcodes()
    for kind, start, end, new_start, new_end in reversed(changes):
        if kind == "equal":
            continue
        if kind == "insert":
            at = max((now for was, now in kept.items() if was <= start), default=0)
        else:
            at = kept.get(start + 1, 0) - 1
            if any(kept.get(start + offset) != at + offset for offset in range(1, end - start + 1)):
                return None
        lines[at : at + end - start] = new_lines[new_start:new_end]
    return "".join(lines)
