"""A large plan's parts, made to agree with its files and clauses."""

from ..state.paths import is_test_module
from ..state.replies import Part, Plan
from ..state.spec import Spec


def with_checked_parts(plan: Plan, spec: Spec) -> Plan:
    """Each clause gets one part, and they are put in that order, so that a test's clause numbers hold throughout.

    The last part takes the clauses that no part quotes, and the first the files that no part names.
    """
    needs_the_whole = spec.options.command or any(map(is_test_module, spec.protected))
    if needs_the_whole or not plan.parts or not spec.job.from_scratch:
        return plan.model_copy(update={"parts": []})
    paths, left, parts = [file.path for file in plan.files], plan.clauses, []
    for part in plan.parts:
        quotes = set(map(_words, part.clauses))
        clauses = [clause for clause in left if _words(clause) in quotes or part is plan.parts[-1]]
        left = [clause for clause in left if clause not in clauses]
        if clauses:
            parts.append(Part(name=part.name, files=[path for path in paths if path in part.files], clauses=clauses))
    if len(parts) < 2:
        return plan.model_copy(update={"parts": []})
    later = {path for part in parts[1:] for path in part.files} - {plan.entry_point, *parts[0].files}
    parts[0].files = [path for path in paths if path not in later] or paths
    return plan.model_copy(update={"parts": parts, "clauses": [clause for part in parts for clause in part.clauses]})


def _words(quote: str) -> str:
    return " ".join(quote.lower().split()).rstrip(". ")
