"""Existing codemods as proposals, limited to the lines at fault: fissix for Python 2, and ruff's UP and NPY fixes."""

import ast
import difflib
import json
import posixpath
import re
import subprocess
from collections.abc import Collection, Iterator
from functools import lru_cache

from ruff import find_ruff_bin  # type: ignore[import-untyped]

from ...source.dialects import divisions, is_of_integers, words_in_fixers
from ...source.imports import depends_on_platform
from ...source.rewriting import defines_member, rewritten
from ...source.source import Source
from ...source.syntax import is_too_large, parse
from ...state.execution import Frame
from ...state.lesson import Rewrite
from ...state.text import split_lines
from .advice import mentions
from .case import Case, Proposal

_ABOUT_A_NAME = ("AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "TypeError", "ValueError")
_ABOUT_SYNTAX = ("SyntaxError", "TabError", "IndentationError")
_ONCE_LISTS = {"dict_keys", "dict_values", "dict_items", "map", "filter", "zip", "range"}


def python_2(case: Case) -> Iterator[Proposal]:
    if case.place and case.crash.exception in _ABOUT_SYNTAX and not case.spec.job.from_scratch:
        yield from _syntax(case, case.place)
    elif case.place and case.crash.exception in _ABOUT_A_NAME:
        yield from _implicit_relative_import(case, case.place)
        yield from _names(case, case.place)
    if any(step.repair and step.repair.is_from_python_2 for step in case.history.lineage(case.attempt)):
        yield from _divisions(case)


def _syntax(case: Case, place: Frame) -> Iterator[Proposal]:
    """A file that is Python 2 is at fault as a whole, and so is each other one that the project uses."""
    from ...source.python2 import SYNTAX_FIXERS, converted

    texts = {}
    for path in dict.fromkeys([place.path, *case.dependencies.files_in_use()]):
        old = case.files.text(path)
        if path not in case.read_only and not parse(old) and _is_python_2(old, converted(old, SYNTAX_FIXERS)):
            from ...source.editing import with_floor_division

            new = converted(old)
            texts[path] = with_floor_division(new, list(filter(is_of_integers, divisions(Source(new)))))
    if place.path in texts:
        yield case.editing(f"fissix converts from Python 2: {', '.join(texts)}", texts)


def python_2_line(case: Case) -> Iterator[Proposal]:
    """In a file that is otherwise Python 3."""
    if case.place and case.crash.exception in _ABOUT_SYNTAX and not parse(old := case.source.text):
        from ...source.python2 import SYNTAX_FIXERS, converted

        new = converted(old, SYNTAX_FIXERS)
        if new != old and (case.spec.job.from_scratch or not _is_python_2(old, new)):
            yield case.editing("a line is Python 2", {case.place.path: _limited(old, new, {case.place.line})})


def _is_python_2(old: str, mended: str) -> bool:
    """And not Python 3 with a slip, in which `print(a, b)` and `1 / 2` mean what they do today."""
    source = Source(mended)
    is_new = (ast.JoinedStr, ast.AnnAssign, ast.AsyncFunctionDef, ast.Nonlocal, ast.NamedExpr)
    if old == mended or any(isinstance(node, is_new) or getattr(node, "returns", None) for node in source.nodes):
        return False
    calls, statements = (len(re.findall(rf"(?m)^\s*print{after}", old)) for after in (r"\(", r"\b(?!\()"))
    return statements >= calls or "print_function" in source.aliases


def _implicit_relative_import(case: Case, place: Frame) -> Iterator[Proposal]:
    """Python 2 looked beside the importing file first."""
    missing = re.match(r"No module named '(\w+)'", case.crash.message)
    folder = top = posixpath.dirname(place.path)
    while top and f"{top}/__init__.py" in case.files:
        top = posixpath.dirname(top)
    if not missing or top == folder:
        return
    if f"{folder}/{missing[1]}.py" in case.files or f"{folder}/{missing[1]}/__init__.py" in case.files:
        package = folder.removeprefix(top).strip("/").replace("/", ".")
        rewrite = Rewrite(before=missing[1], after=f"{package}.{missing[1]}")
        elsewhere = {path for path in case.files.python if posixpath.dirname(path) != folder}
        texts = rewritten(case.files, rewrite, place, True, {*elsewhere, *case.read_only})
        yield case.editing(f"{rewrite}, since Python 3 does not look beside the file that imports it", texts)


def _names(case: Case, place: Frame) -> Iterator[Proposal]:
    if words_in_fixers().isdisjoint(word.removeprefix("dict_") for word in _blamed_words(case)):
        return
    from ...source.python2 import IMPORT_FIXERS, converted, fixers_for

    installed = {name.replace("-", "_") for name in case.attempt.environment.versions}
    if case.attempt.observations.owner.partition(".")[0].lower() in installed:  # the library changed, not Python
        return
    old, at_fault = case.source.text, case.source.own_lines(place.line)
    # Such a file may well keep its other uses for Python 2.
    serves_both = "six" in case.source.aliases or any(map(depends_on_platform, case.source.nodes))
    for word in _blamed_words(case):
        is_a_type = word in _ONCE_LISTS
        word = word.removeprefix("dict_")
        lines = {number for number, line in enumerate(split_lines(old), 1) if mentions(line, word)}
        if not (is_a_type or lines & at_fault) or not (fixers := fixers_for(word)):
            continue
        new = converted(old, fixers)
        if not is_a_type and _limited(old, new, at_fault) == old and not set(fixers) & set(IMPORT_FIXERS):
            continue
        if not set(fixers) & set(IMPORT_FIXERS):  # a module's uses go with its import
            is_local = not is_a_type and (serves_both or defines_member(old, word))
            new = _limited(old, new, at_fault if is_local else lines)
        is_still_there = new.count(f".{word}") >= old.count(f".{word}")
        if new == old or (case.crash.exception == "AttributeError" and not is_a_type and is_still_there):
            continue
        # `long` may as well be a variable that was never set.
        is_builtin = re.search(rf"\b({word}|isinstance|type)\(", case.diagnosis.failure.source_line)
        if case.crash.exception == "NameError" and word == "long" and not is_builtin:
            continue
        yield case.editing(f"fissix converts Python 2's {word}", {place.path: new})


def _blamed_words(case: Case) -> list[str]:
    """The name that the error is about, and then the types that it names and that were lists in Python 2."""
    message = case.crash.message
    if case.crash.exception == "TypeError" and re.search(r"\bsort(ed)?\b", message):
        return ["sort", "sorted"]
    quoted = re.findall(r"""['"`](\w[\w.]*)['"`]""", message)
    named = re.findall(r"has no attribute '(\w+)'", message) or quoted[:1]
    types = [word for word in quoted if word in _ONCE_LISTS]
    return list(dict.fromkeys([*(word.rpartition(".")[2] for word in named), *types]))


def _divisions(case: Case) -> Iterator[Proposal]:
    """`/` rounded integers down. Whether these are integers, only a float that is refused on that line can show."""
    from ...source.editing import with_floor_division

    place = case.place
    if place is None or case.crash.exception != "TypeError" or not re.search("integer|non-int", case.crash.message):
        return
    at_fault = case.source.own_lines(place.line)
    for node in divisions(case.source):
        if node.lineno in at_fault and place.path not in case.spec.protected:
            text = with_floor_division(case.source.text, [node])
            yield case.editing(f"under Python 2, / rounded down at {place.path}:{node.lineno}", {place.path: text})


def ruff_fix(case: Case) -> Iterator[Proposal]:
    """A finding counts when it is on the failing statement and about the word that the error blames."""
    if case.place is None or case.crash.exception not in _ABOUT_A_NAME or not (words := _blamed_words(case)):
        return
    old, at_fault = case.source.text, case.source.own_lines(case.place.line)
    if is_too_large(old):
        return
    blamed: dict[str, set[int]] = {}
    unsafe = set()
    for finding in json.loads(_ruff(old, "UP,NPY", "--output-format=json") or "[]"):
        start, end = finding["location"], finding["end_location"]
        flagged = split_lines(old)[start["row"] - 1 : end["row"]] or [""]
        flagged[-1] = flagged[-1][: end["column"] - 1]
        if finding["fix"] and mentions("".join(flagged)[start["column"] - 1 :], words[0]):
            blamed.setdefault(finding["code"], set()).update(range(start["row"], end["row"] + 1))
            if finding["fix"]["applicability"] != "safe":
                unsafe.add(finding["code"])
    for code, numbers in blamed.items():
        if numbers & at_fault:
            new = _limited(old, _ruff(old, code, "--fix-only", "--unsafe-fixes") or old, numbers)
            yield case.editing(f"ruff's fix {code} replaces {words[0]}", {case.place.path: new}, guess=code in unsafe)


@lru_cache(maxsize=64)
def _ruff(text: str, rules: str, *options: str) -> str:
    """For the oldest Python that SAGE runs, so that a fix gives up none of them."""
    command = [find_ruff_bin(), "check", "--isolated", "--no-cache", "--ignore-noqa", "--target-version=py38"]
    ran = subprocess.run(
        [*command, "--select", rules, *options, "-"], input=text.encode(), capture_output=True, cwd="/"
    )
    return ran.stdout.decode()


def _limited(old: str, new: str, lines: Collection[int]) -> str:
    """`old` with the changes to these lines, and the imports that were added for them."""
    before, after, result = split_lines(old), split_lines(new), []
    for kind, start, end, new_start, new_end in difflib.SequenceMatcher(None, before, after, False).get_opcodes():
        if end - start == new_end - new_start:
            pairs = enumerate(zip(before[start:end], after[new_start:new_end], strict=True), start + 1)
            result += [now if number in lines else was for number, (was, now) in pairs]
        elif kind == "insert" or any(number in lines for number in range(start + 1, end + 1)):
            result += after[new_start:new_end]
        else:
            result += before[start:end]
    return "".join(result)
