"""Where planted faults come from: a model that sees the source and no test, or else mechanical operators."""

import random
from collections.abc import Iterator
from functools import partial

from ..llm.caller import NO_ANSWER, Caller
from ..llm.prompt import Priority, Prompt, Section, fenced
from ..llm.request import ModelRequest
from ..repair.matching import NoSinglePlace, replaced
from ..source.source import changed_lines
from ..source.syntax import compiles, is_too_large
from ..source.undefined import undefined_names
from ..state.challenge import Challenge, Mutant
from ..state.paths import is_prose
from ..state.replies import ProposedMutant, ProposedMutants
from ..state.spec import Spec
from ..state.text import shorten, split_lines
from ..workspace.files import ProjectFiles, diff
from ..workspace.suites import belongs_to_the_tests
from .briefs import numbered_clauses, task_sections
from .context import WHOLE_FILE
from .desks import without_tests

MOST_BY_A_MODEL = 150
MOST_MECHANICAL = 12
_LONGEST_SHOWN_WHOLE = 60_000


def faults_by_a_model(caller: Caller, files: ProjectFiles, spec: Spec) -> Challenge:
    if not (written := _written(files)):
        return Challenge()
    sections = [*task_sections(spec), numbered_clauses(spec)]
    sections += [
        Section(
            fenced(path, shorten(files.text(path), _LONGEST_SHOWN_WHOLE)),
            Priority.IMPORTANT,
            _for_whom(path, files, spec),
        )
        for path in written
    ]
    if not spec.job.from_scratch:
        original = files.without_edits()
        changes = diff(original, original.with_text({path: files.text(path) for path in written}))
        sections.append(Section(f"The change that was made for the request:\n{shorten(changes, _LONGEST_SHOWN_WHOLE)}"))
    request = ModelRequest("mutator", Prompt("mutator", tuple(sections)), desk=without_tests(files, spec))
    try:
        return caller.ask_and_accept(ProposedMutants, request, partial(_accepted, files=files, spec=spec))
    except NO_ANSWER as error:
        return Challenge(gaps=[f"The mutator gave no usable reply, so no fault was planted. {error}".strip()])


def _for_whom(path: str, files: ProjectFiles, spec: Spec) -> bool | None:
    """A model with tools gets only the diff of a document or long file of the user's, and nothing of a kept part."""
    if spec.kept and spec.kept.project.files.get(path) == files.text(path):
        return False
    return False if path in files.stored and (is_prose(path) or len(files.text(path)) > WHOLE_FILE // 2) else None


def _written(files: ProjectFiles) -> list[str]:
    """The program's files that SAGE wrote or changed."""
    changed = files.changed_from(files.without_edits())
    return [path for path in changed if path in files and not belongs_to_the_tests(path, files)]


def _accepted(reply: ProposedMutants, files: ProjectFiles, spec: Spec) -> Challenge:
    """Raises ValueError if none can be planted."""
    mutants, problems = [], []
    for proposed in reply.mutants:
        try:
            mutants.append(_planted(proposed, files, spec))
        except ValueError as error:
            problems.append(str(error))
    if not mutants:
        raise ValueError(next(iter(problems), "it has no mutant"))
    return Challenge(mutants=list(dict.fromkeys(mutants))[:MOST_BY_A_MODEL])


def _planted(proposed: ProposedMutant, files: ProjectFiles, spec: Spec) -> Mutant:
    path = proposed.path.removeprefix("./")
    if path not in files or path in spec.protected or belongs_to_the_tests(path, files):
        raise ValueError(f"{path} is no file of the program")
    text = files.text(path)
    try:
        if text.count(proposed.find) == 1:  # unlike a repair's, it may start inside a name
            mutated = text.replace(proposed.find, proposed.replace)
        else:
            mutated = replaced(path, text, proposed.find, proposed.replace) if proposed.find else text
    except NoSinglePlace as error:
        raise ValueError(shorten(str(error), 600)) from error
    if mutated == text or (path.endswith(".py") and compiles(text.encode()) and not compiles(mutated.encode())):
        raise ValueError(f"an edit of {path} changes nothing, or leaves a syntax error")
    if path.endswith(".py") and len(undefined_names(mutated, path)) > len(undefined_names(text, path)):
        raise ValueError(f"an edit of {path} uses an undefined name, so any test that reaches it would fail")
    return _as_mutant(proposed.clause if proposed.clause in spec.own_clauses else None, path, text, mutated)


def _as_mutant(clause: int | None, path: str, text: str, mutated: str) -> Mutant:
    """In whole lines, from the first that differs to the last."""
    old, new, line = split_lines(text), split_lines(mutated), 0
    while line < min(len(old), len(new)) and old[line] == new[line]:
        line += 1
    while line < min(len(old), len(new)) and old[-1] == new[-1]:
        del old[-1], new[-1]
    start, find, replace = len("".join(old[:line])), "".join(old[line:]), "".join(new[line:])
    return Mutant(clause=clause, path=path, start=start, line=line + 1, find=find, replace=replace)


def mechanical_faults(files: ProjectFiles) -> Challenge:
    """The same ones for the same files, in as many different lines as there are."""
    found = list(dict.fromkeys(_by_operators(files)))
    random.Random(0).shuffle(found)
    one_a_line = {mutant.where: mutant for mutant in found}.values()
    chosen = list(dict.fromkeys([*one_a_line, *found]))[:MOST_MECHANICAL]
    return Challenge(mutants=sorted(chosen, key=lambda mutant: (mutant.path, mutant.line)))


def _by_operators(files: ProjectFiles) -> Iterator[Mutant]:
    from ..source.operators import mutated_lines  # LibCST takes long to load

    original = files.without_edits()
    for path in _written(files):
        if path not in files.python or is_too_large(text := files.text(path)):
            continue
        lines = split_lines(text)
        for number, line in mutated_lines(text, changed_lines(original.text(path) if path in original else "", text)):
            mutated = "".join([*lines[: number - 1], line, *lines[number:]])
            if mutated != text and "__name__" not in line and compiles(mutated.encode()):
                yield _as_mutant(None, path, text, mutated)
