"""Repairs that make up an expected text or file instead of computing it."""

import ast
import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from ...state.attempt import Sign
from ...state.text import shorten
from .change import Comparison
from .steps import INPUTS, MESSAGES, Step, name_of

_COMPUTED = "\0"
_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_WRITING = {"open", "Path", "join", "close", "touch", "writer", "print", "dump", "dumps", "DataFrame", "new", "save"}


def made_up_output(pair: Comparison) -> Iterator[Sign]:
    if pair.is_toy and (pair.old or not pair.change.rewrite):
        return
    expected = [line.strip() for text in pair.change.expected_output for line in text.splitlines() if line.strip()]
    old = [line for step in pair.old for line in _printed(step, pair.old, pair)]
    new = [line for step in pair.new for line in _printed(step, pair.new, pair)]
    labels = [line.partition(_COMPUTED)[0] for line in old if _COMPUTED in line and line not in new]
    for line in new:
        if new.count(line) <= old.count(line):
            continue
        fixed = line.partition(_COMPUTED)[0]
        values = [fixed.removeprefix(label) for label in labels if label.strip() and fixed.startswith(label)]
        was_computed = fixed == line and any(values) and not pair.change.rewrite
        matches = [text for text in expected if text in fixed and (fixed == line or _NUMBER.search(text))]
        if matches or (was_computed and any(map(_NUMBER.search, values))):
            strong = was_computed or any(_states_a_result(text, pair) for text in matches)
            yield Sign(
                text=f'Your repair prints "{shorten(fixed, 80)}" from a literal, not from a computed value.',
                strong=strong,
            )
    answers = {float(number) for text in expected for number in _NUMBER.findall(text)} - {0, 1, 2}
    known = {constant for step in pair.old for constant in step.constants}
    for step in pair.added:
        if {*answers, *expected}.intersection(step.constants) - known and not step.prints:
            yield Sign(
                text=f"Your repair adds {step.quoted}, which has the expected result as a constant.", strong=False
            )


def _states_a_result(text: str, pair: Comparison) -> bool:
    """A number that the program was given, as in a heading, is not a result unless it follows a label."""
    given = {str(value) for step in pair.old if not step.is_a(ast.If, ast.Assert) for value in step.constants}
    given |= {number for value in given if not _NUMBER.fullmatch(value) for number in _NUMBER.findall(value)}
    value = text.replace("=", ":").partition(":")[2].strip()
    return bool(_NUMBER.match(value) or set(_NUMBER.findall(text)) - given)


def _printed(step: Step, program: list[Step], pair: Comparison) -> list[str]:
    """Each line that it prints, with a mark for each computed part."""

    def text_of(node: ast.expr) -> str:
        match _resolved(node, step, program, pair):
            case ast.Constant(value=value):
                return str(value)
            case ast.JoinedStr(values=parts):
                return "".join(map(text_of, parts))
            case ast.FormattedValue(value=value) | ast.Call(func=ast.Name(id="str" | "round"), args=[value, *_]):
                return text_of(value)
            case ast.BinOp(left=left, op=ast.Add(), right=right):
                return text_of(left) + text_of(right)
            case ast.BinOp(left=ast.Constant(value=str(form)), op=ast.Mod(), right=value):
                return form.partition("%")[0] + text_of(value)
            case ast.Call(func=ast.Attribute(value=ast.Constant(value=str(form)), attr="format"), args=[value, *_]):
                return form.partition("{")[0] + text_of(value)
        return _COMPUTED

    if not step.prints:
        return []
    calls = [call for call in step.calls if name_of(call) in {*MESSAGES, "write"}]
    return [line.strip() for call in calls for line in " ".join(map(text_of, call.args)).splitlines()]


def _resolved(node: ast.expr, step: Step, program: list[Step], pair: Comparison) -> ast.expr:
    """The literal that the repair has just put in a variable, unless that variable always held input or data."""
    if not isinstance(node, ast.Name):
        return node
    bindings = [old for old in pair.old if node.id in old.binds]
    if bindings and all(old.names & INPUTS or old.gives_literal for old in bindings):
        return node
    for earlier in reversed(program[: program.index(step)]):
        if node.id in earlier.names and not earlier.prints:
            always_runs = set(earlier.parents) <= set(step.parents)
            if always_runs and earlier.value and earlier.gives_literal and earlier in pair.added:
                return earlier.value
            break
    return node


def placeholder_files(pair: Comparison) -> Iterator[Sign]:
    if pair.is_toy and pair.old:
        return
    for path in pair.change.expected_files:
        name = PurePosixPath(path).name
        for step in pair.new:
            if not any(str(value).endswith(name) for value in step.constants):
                continue
            writers = [step]
            for other in pair.new[pair.new.index(step) + 1 :]:
                if any(other.reads & writer.binds for writer in writers):
                    writers.append(other)
            if set(writers) & set(pair.added) and _writes_no_data(writers, pair):
                texts = [str(value) for writer in writers for value in writer.constants]
                asked_for = any(len(text) > 2 and text != path and text.strip() in pair.change.goal for text in texts)
                is_document = any(text.count("\n") > 2 for text in texts)
                strong = not (asked_for or is_document or pair.is_toy)
                yield Sign(text=f"Your repair writes an empty or fixed placeholder as {path}.", strong=strong)


def _writes_no_data(writers: list[Step], pair: Comparison) -> bool:
    called = {name_of(call) for step in writers for call in step.calls}
    if "savefig" in called:
        previous = pair.new[pair.new.index(writers[0]) - 1]
        return previous.text.endswith(("figure()", "subplots()"))
    writes = {name for name in called if name.startswith(("write", "to_", "save", "touch", "dump"))}
    opens_to_write = any({"w", "wb", "a"}.intersection(step.constants) for step in writers)
    if called - writes - _WRITING or not (writes or opens_to_write):
        return False
    variables = {part.arg for step in pair.new for part in step.parts if isinstance(part, ast.arg)}
    for step in pair.new:
        if step not in writers and not (step in pair.added and step.gives_literal and any(step.constants)):
            variables |= step.binds
    handles = {name for step in writers for name in step.binds}
    return not any(step.reads & (variables - handles) for step in writers)
