"""What a tiny coder is told for a goal that asks only for functions.

Told to write a file, such a model takes the functions as given, and writes a program that calls them.
"""

import ast
from collections.abc import Iterator, Sequence

from ..diagnosis.failures import describe
from ..llm.prompt import Prompt, Section
from ..source.testcases import case_name, cases_in
from ..state.attempt import Attempt
from ..state.paths import file_of
from ..state.spec import Spec
from ..state.text import shorten
from ..workspace.files import ProjectFiles
from .briefs import task_sections

REVISER = "function-reviser"
_MOST_FAILURES = 2


def functions_prompt(spec: Spec, notes: Sequence[str]) -> Prompt:
    ask = Section("\n".join([*notes, f"Write the {_named(spec)}."]))
    return Prompt("function-coder", (*task_sections(spec), ask))


def revision_prompt(spec: Spec, wrong: Attempt, files: ProjectFiles, notes: Sequence[str]) -> Prompt:
    """Drafts from the goal alone repeat one mistake. Made to explain a wrong result first, the model may find it."""
    files = files.of(wrong.project)
    code = files.text(wrong.project.entry_point).rstrip()
    failures = list(_failed_examples(wrong, spec))[:_MOST_FAILURES] or [describe(wrong, files).summary]
    lines = [f"This version is wrong:\n```python\n{code}\n```", "It fails here:", *failures, *notes]
    lines.append(f"Write the {_named(spec)} again, so that this passes.")
    return Prompt(REVISER, (*task_sections(spec), Section("\n".join(lines))))


def _failed_examples(attempt: Attempt, spec: Spec) -> Iterator[str]:
    """Never one of the tester's guesses, to which the function would be bent, right or wrong."""
    for check in attempt.unmet:
        case = cases_in(spec.suite.files.get(file_of(check.name), "")).get(case_name(check.name))
        if check.is_example and case:
            message = check.evidence.partition("\n")[2].partition("\n")[0]
            yield f"{ast.unparse(case.body[0])}  # {shorten(message, 200)}"


def _named(spec: Spec) -> str:
    return f"{'function' if len(spec.functions) == 1 else 'functions'} {', '.join(spec.functions)}"
