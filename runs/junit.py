"""`--junit`: the checks, as the XML that CI systems show."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

from ..state.account import account_of, as_lines
from ..state.run import Result
from ..state.text import visible
from .wording import STOP_REASONS


def junit(result: Result, seconds: float = 0, error: str = "") -> bytes:
    """The verdict is a case of its own, so that the file fails exactly when the command does."""
    suites = Element("testsuites")
    suite = SubElement(suites, "testsuite", name="sage", time=f"{seconds:.3f}")
    properties = SubElement(suite, "properties")
    for name in ("run_id", "status", "stop_reason", "assurance", "isolation"):
        SubElement(properties, "property", name=name, value=getattr(result, name))
    verdict = SubElement(suite, "testcase", classname="sage", name="verdict")
    if error or result.status != "verified":
        tag = "failure" if result.status == "failed" and not error else "error"
        _mark(verdict, tag, error or STOP_REASONS.get(result.stop_reason, "it failed"), "\n".join(result.unmet))
    for check in result.checks:
        case = SubElement(suite, "testcase", classname=f"sage.{check.source}", name=_legal(check.name))
        if check.outcome == "failed" and result.status != "verified":
            _mark(case, "failure", check.reason or "failed")
        elif check.outcome != "passed":
            outcome = "failed, but does not bind" if check.outcome == "failed" else check.outcome
            _mark(case, "skipped", f"{outcome}: {check.reason}".removesuffix(": "))
    for clause in result.clauses:
        case = SubElement(suite, "testcase", classname="sage.clause", name=_legal(" ".join(clause.text.split())))
        if clause.outcome != "passed":
            is_failure = clause.outcome == "failed" and result.status != "verified"
            _mark(case, "failure" if is_failure else "skipped", clause.outcome, "\n".join(clause.checks))
    if lines := list(as_lines(account_of(result))):
        SubElement(verdict, "system-out").text = _legal("\n".join(lines))
    for total, tag in {"tests": ".", "failures": "failure", "errors": "error", "skipped": "skipped"}.items():
        suite.set(total, str(len(suite.findall(f"testcase/{tag}"))))
    indent(suites)
    return bytes(tostring(suites, encoding="utf-8", xml_declaration=True))


def _mark(case: Element, tag: str, message: str, detail: str = "") -> None:
    SubElement(case, tag, message=_legal(message)).text = _legal(detail or message)


def _legal(text: str) -> str:
    """XML has no way to write control characters, or the last two code points of a plane."""
    return visible(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
