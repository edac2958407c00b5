"""Runs a command-line tool once, and reports how it ended and which parser spoke. sage_cli starts it.

Arguments: the report's path, and what follows `python`.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import sage_hosting as hosting

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

_USAGE_ERROR = 2


def _speaking_parser() -> dict[str, Any] | None:
    """Found on the stack while it prints, so that no framework is imported or patched."""
    frame: FrameType | None = sys._getframe()
    while frame:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        if package == "argparse" and hasattr(frame.f_locals.get("self"), "_actions"):
            return _of_argparse(frame.f_locals["self"])
        if package in ("click", "typer", "rich_click") and hasattr(frame.f_locals.get("ctx"), "command_path"):
            return _of_click(frame.f_locals["ctx"])
        frame = frame.f_back
    return None


def _of_argparse(parser: Any) -> dict[str, Any]:
    names: dict[object, str] = {}
    needs_values = False
    for action in parser._get_positional_actions():
        if action.nargs == "A...":
            for name, subparser in action.choices.items():
                if _has_help(subparser):
                    names.setdefault(subparser, name)  # an alias comes after the name
            break
        needs_values = True
    return {"commands": list(names.values()), "needs_values": needs_values, "has_help": _has_help(parser)}


def _has_help(parser: Any) -> bool:
    return "--help" in parser._option_string_actions


def _of_click(context: Any) -> dict[str, Any]:
    command = context.command
    return {
        "commands": list(command.list_commands(context)) if hasattr(command, "list_commands") else [],
        "needs_values": any(
            parameter.required or parameter.param_type_name == "argument" or getattr(parameter, "prompt", None)
            for parameter in command.params
        ),
        "has_help": command.add_help_option and "--help" in context.help_option_names,
    }


def main(report: Path, arguments: list[str]) -> None:
    seen: dict[str, Any] = {}

    def on_write(_: bytes) -> None:
        if "parser" not in seen:
            seen["parser"] = None  # listing the commands may print too
            seen["parser"] = _speaking_parser()
            if seen["parser"] is None:
                del seen["parser"]

    hosting.watch_screen(on_write)
    hosting.watch_keyboard(lambda: seen.update(reads=True))
    ending = hosting.host(arguments)
    if isinstance(ending, EOFError) and seen.get("reads"):
        ending = SystemExit(_USAGE_ERROR)
    seen["crashed"] = ending is not None and not isinstance(ending, SystemExit)
    report.write_text(json.dumps(seen), encoding="utf-8")
    if isinstance(ending, SystemExit):
        raise ending
    if ending:
        hosting.show(ending)
        sys.exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
