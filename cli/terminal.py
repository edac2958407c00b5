"""Writing to the terminal. Whatever a user, a model or a program wrote stays text: no escapes, no markup."""

from rich.console import Console
from rich.text import Text

from ..state.text import one_line, visible

TONES = {"plain": "", "good": "green", "fair": "cyan", "bad": "red", "setback": "yellow"}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def text(content: str, style: str = "") -> Text:
    return Text(one_line(content), style)


def say(out: Console, content: str = "", style: str = "") -> None:
    """One line, whatever `content` holds."""
    out.print(text(content, style))


def say_lines(out: Console, content: str, style: str = "") -> None:
    """For text whose lines are its own, such as a file or a program's output."""
    out.print(Text(visible(content), style))


def show_diff(out: Console, diff: str, indent: str = "", most_lines: int | None = None) -> None:
    lines = diff.rstrip("\n").split("\n") if diff else []
    for line in lines[:most_lines]:
        shown = line if most_lines is None else line[:200]
        say(out, indent + shown, "bold" if line.startswith(("+++ ", "--- ")) else _DIFF_STYLES.get(line[:1], "dim"))
    if most_lines is not None and len(lines) > most_lines:
        say(out, f"{indent}... and {len(lines) - most_lines} more lines", "dim")
