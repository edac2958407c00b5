"""A command-line tool, with subcommands or required arguments."""

import ast
import shlex
from collections.abc import Sequence

from ..state.execution import Execution, Use
from ..workspace.files import ProjectFiles
from .kind import Kind, Tryout, passed_checks
from .launching import called, imported_packages, launched_code, python_arguments, with_remark
from .start import start_arguments

# Diagnosis cannot read the boxes that Typer draws around a traceback.
_PLAIN_TRACEBACKS = {"TYPER_STANDARD_TRACEBACK": "1", "_TYPER_STANDARD_TRACEBACK": "1"}
_MOST_USAGE_LINES = 12


class Cli(Kind):
    brief = (
        "It is a command-line tool, run once for each command with the user's arguments; parse them with argparse, "
        "unless the goal names click or typer. --help works for the tool and each subcommand. With no arguments it "
        "shows its usage, and runs no demo. Bad input gets a message on stderr and a non-zero exit code."
    )
    for_tester = (
        'Call it as its user would, one command a call: run("add", "milk"). Calls in one test share `workdir`, so '
        "check that a later command sees what an earlier one saved. Use every subcommand, and check results, "
        "not help text."
    )
    delivers_output = False
    starts_without_its_service = True

    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        code = launched_code(files, entry_point)
        packages = imported_packages(code)
        calls = [node for node in code if isinstance(node, ast.Call)]
        needs_arguments = (
            ("argparse" in packages and _argparse_needs_arguments(calls))
            or ("click" in packages and any(map(_click_needs_arguments, calls)))
            or ("typer" in packages and _typer_needs_arguments(code))
        )
        return entry_point if needs_arguments else None

    def run(self, tryout: Tryout) -> Execution:
        if not tryout.start:
            return tryout.execute()
        command = "" if python_arguments(tryout) == tryout.start else tryout.program.command
        seconds, variables = str(tryout.executor.settings.timeout), {**tryout.program.variables, **_PLAIN_TRACEBACKS}
        execution = tryout.drive("sage_cli.py", seconds, command, *tryout.start, variables=variables)
        if command or tryout.from_scratch or execution.exit_code:
            return execution
        line = shlex.join(["python", *tryout.start])
        return with_remark(
            execution,
            "shallow",
            f'The smoke check only starts it and asks for help; --command "{line} ARGUMENTS" runs real work.',
        )

    def usage(self, files: ProjectFiles, use: Use | None) -> list[str]:
        line = shlex.join(["python", *start_arguments(files, "")])
        # The program could have written these names, and a reader pastes them into a shell.
        lines = [f"{line} {shlex.join(words.split())}" for words in passed_checks(use, "answers ") or ["--help"]]
        return lines[:_MOST_USAGE_LINES]

    def session(self, usage: Sequence[str], examples: Sequence[str]) -> list[str]:
        return [*(line for line in usage[:1] if line not in examples), *examples]

    def read_commands(self, files: ProjectFiles, use: Use | None) -> list[str]:
        return [line.removesuffix(" --help") for line in self.usage(files, use)[1:]]


def _keywords(call: ast.Call) -> dict[str | None, str]:
    return {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}


def _argparse_needs_arguments(calls: list[ast.Call]) -> bool:
    parses = [call for call in calls if called(call).startswith("parse_") and called(call).endswith("_args")]
    if all(call.args and isinstance(call.args[0], ast.List) for call in parses):
        return False
    return any(called(call) == "add_subparsers" or _adds_a_required_argument(call) for call in calls)


def _adds_a_required_argument(call: ast.Call) -> bool:
    if called(call) not in ("add_argument", "add_mutually_exclusive_group"):
        return False
    keywords = _keywords(call)
    match call.args:
        case [ast.Constant(value=str(name))] if not name.startswith("-"):
            count = keywords.get("nargs", "1")
            return count == "'+'" or count.isdigit()
    return keywords.get("required") == "True"


def _click_needs_arguments(call: ast.Call) -> bool:
    keywords = _keywords(call)
    if ast.unparse(call.func) in ("click.group", "click.Group") or called(call) == "add_command":
        return True
    if called(call) == "argument" and keywords.keys().isdisjoint({"default", "required"}):
        return keywords.get("nargs") != "-1"
    return called(call) in ("argument", "option") and keywords.get("required") == "True"


def _typer_needs_arguments(code: list[ast.AST]) -> bool:
    calls = [node for node in code if isinstance(node, ast.Call)]
    given_to_run = {ast.unparse(call.args[0]) for call in calls if ast.unparse(call.func) == "typer.run" and call.args}
    commands = [
        node
        for node in code
        if isinstance(node, ast.FunctionDef)
        and (node.name in given_to_run or "command" in map(called, node.decorator_list))
    ]
    has_subcommands = len(commands) > 1 or "add_typer" in map(called, calls)
    return has_subcommands or any(_has_a_required_parameter(command.args) for command in commands)


def _has_a_required_parameter(parameters: ast.arguments) -> bool:
    without_default = parameters.args[: len(parameters.args) - len(parameters.defaults)]
    if any(not (one.annotation and ast.unparse(one.annotation).endswith("Context")) for one in without_default):
        return True
    for default in parameters.defaults:
        if isinstance(default, ast.Call) and called(default) in ("Argument", "Option"):
            value = ast.unparse(default.args[0]) if default.args else _keywords(default).get("default", "...")
            if value == "..." and "default_factory" not in _keywords(default):
                return True
    return False
