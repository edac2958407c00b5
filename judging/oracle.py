"""Judging one execution against the criteria."""

import re
from collections.abc import Callable
from unicodedata import normalize

from ..state.check import Check, Criterion
from ..state.execution import Execution
from ..state.options import Options
from ..state.spec import Spec
from .file_formats import why_invalid

Read = Callable[[str], bytes]


def checks_for(execution: Execution, spec: Spec, read: Read) -> list[Check]:
    checks = [check_of(criterion, execution, spec.options, read) for criterion in spec.criteria]
    if execution.tampered:
        changed = f"it changed {', '.join(execution.tampered[:5])}"
        checks.append(Check(criterion=Criterion(kind="inputs", source="smoke"), met=False, detail=changed))
    if spec.policy.finds_hazards and has_a_crashed_thread(execution):
        binding = spec.policy.looks_past_the_exit_code
        checks.append(Check(criterion=Criterion(kind="threads", binding=binding, source="smoke"), met=False))
    return checks


def has_a_crashed_thread(execution: Execution) -> bool:
    return bool(re.search(r"^(Exception in thread |Process \S+-\d+:$)", execution.stderr, re.M))


def check_of(criterion: Criterion, execution: Execution, options: Options, read: Read) -> Check:
    if criterion.kind == "file":
        problem = _file_problem(criterion.subject, execution, read if options.policy.checks_integrity else None)
        return Check(criterion=criterion, met=not problem, detail=problem)
    if criterion.kind == "output":
        wanted, printed = (normalize("NFC", text) for text in (criterion.subject, execution.stdout))
        return Check(criterion=criterion, met=bool(re.search(_pattern(wanted), printed.replace("\r\n", "\n"))))
    return Check(criterion=criterion, met=bool(execution.stdout.strip()))


def _pattern(wanted: str) -> str:
    """A number at either end must be the whole number: 5 is not met by 15, -5, 50, 5.75 or 5,000, and is by 5.00."""
    is_a_row = bool(re.search(r"\S,\S", wanted))  # in which a comma parts two numbers
    before = after = ""
    if re.match(r"\d", wanted):
        before = r"(?<!\d)(?<!\d\.)(?<!^\.)(?<![\s-]\.)(?<!^[-\u2212])(?<![^\w-][-\u2212])"
        before += r"(?<!\d,)" if not is_a_row or re.match(r"\d{3}\b", wanted) else ""
    elif re.match(r"[$€£¥]\d", wanted):
        before = r"(?<![-\u2212])"
    if re.search(r"\d\Z", wanted):
        zeros = "0*" if re.search(r"\.\d+\Z", wanted) else r"(?:\.0+)?"
        group = r",\d{3}\b" if is_a_row else r",\d"
        after = rf"{zeros}(?!\d|\.\d|{group}|[eE][-+]?\d)"
    elif re.search(r"\d\.\Z", wanted):
        after = r"(?!\d)"
    return before + re.escape(wanted) + after


def _file_problem(path: str, execution: Execution, read: Read | None) -> str:
    file = execution.written.get(path)
    if file is None:
        filled = [*execution.too_large, *(name for name, found in execution.written.items() if found.size)]
        return "" if any(f"{name}/".startswith(f"{path}/") for name in filled) else "this run did not write it"
    if file.size == 0:
        return "it is empty"
    problem = why_invalid(path, read(file.digest)) if read else None
    return f"it {problem}" if problem else ""
