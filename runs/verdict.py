"""The words of a verdict."""

from ..state.attempt import Attempt
from ..state.text import counted

STOP_REASONS = {
    "verified": "it passed",
    "already_works": "it works as it is",
    "max_iterations": "the iteration budget is spent",
    "max_tokens": "the token budget is spent",
    "no_usable_reply": "the model gave no usable reply",
    "plan_rejected": "the plan was rejected",
    "no_repair_found": "no rule or lesson repairs it",
    "stalled": "repairs stopped making progress",
    "needs_permission": "the sandbox is what stops it",
    "check_failed": "it failed",
    "assurance_too_low": "less was shown than --require asks for",
    "changed_meanwhile": "the folder changed meanwhile",
    "awaiting_review": "the plan awaits your review",
    "interrupted": "it was interrupted",
    "unavailable": "the endpoint, index, sandbox or disk failed",
}


def confirmed_by(attempt: Attempt) -> list[str]:
    """Everything that held in this attempt, beyond exit code 0."""
    claims = [f"passes {attempt.tests.passed} of {attempt.tests.collected} tests"] if attempt.tests else []
    met = [check.criterion for check in attempt.checks if check.met and check.strength != "empty"]
    if acceptance := sum(criterion.kind == "test" and criterion.binding for criterion in met):
        claims.append(f"passes {counted(acceptance, 'acceptance test')}")
    said_better = {"tests", "test"}
    if any(criterion.kind == "output" for criterion in met):
        said_better.add("any-output")
    return claims + [str(criterion) for criterion in met if criterion.kind not in said_better]
