"""A program that asks its user at the keyboard."""

import ast
import shlex

from ..state.execution import Execution
from ..workspace.files import ProjectFiles
from .kind import Kind, Tryout, requiring
from .launching import launched_code, python_arguments, with_remark

_ASKING = {
    "input",
    "getpass",
    "getpass.getpass",
    "click.prompt",
    "typer.prompt",
    "Prompt.ask",
    "IntPrompt.ask",
    "FloatPrompt.ask",
    "console.input",
}


class Interactive(Kind):
    brief = (
        "It starts with no arguments and asks its user with input(), showing each question first. It must reach its "
        "first question even when stdin is a pipe, as tests type the answers there: no demo mode, made-up answers, "
        "isatty() test or curses. At the end of input it says goodbye and ends."
    )
    for_tester = (
        'Type the answers, one a line: run(stdin="2\\nq\\n"). Typed text is not echoed, so a reply follows its '
        "question on the same line. Play through to the end. Where order or values are random, use a seed if the "
        "interface has one; otherwise assert what holds in any order (answer everything wrongly and check the score, "
        "or try every value in turn), or import the rules and test those. Assume no unstated order."
    )
    delivers_output = False

    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        for node in launched_code(files, entry_point):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in _ASKING:
                return entry_point
        return None

    def run(self, tryout: Tryout) -> Execution:
        arguments = python_arguments(tryout)
        if not arguments:  # the user's shell line brings its own answers
            return tryout.execute()
        # A user's script may ask only now and then, such as before it overwrites a file.
        may_not_ask = not tryout.from_scratch and self.detect(tryout.files, tryout.program.entry_point) is not None
        seconds = str(tryout.executor.settings.timeout)
        execution = tryout.drive("sage_interactive.py", seconds, "may-ask" if may_not_ask else "must-ask", *arguments)
        execution = execution if may_not_ask else requiring("starts and asks", execution)
        has_asked = execution.use and execution.use.checks
        if tryout.from_scratch or execution.exit_code or not has_asked:
            return execution
        line = shlex.join(["python", *arguments])
        return with_remark(
            execution, "shallow", f'The smoke check types no answers; --command "echo ANSWER | {line}" gives some.'
        )
