"""What a project must do to pass, and what is only worth a warning."""

from collections.abc import Iterable

from ..source.quotes import is_quoted
from ..state.check import CheckSource, Criterion
from ..state.options import Options
from ..state.spec import Spec
from ..workspace.handover import Record


def expectations(files: Iterable[str], output: Iterable[str], source: CheckSource, **more: bool) -> list[Criterion]:
    return [
        *(Criterion(kind="file", subject=path, source=source, **more) for path in files),
        *(Criterion(kind="output", subject=text, source=source, **more) for text in output if text.strip()),
    ]


def users_expectations(options: Options) -> list[Criterion]:
    return expectations(options.expect_files, options.expect_output, "user")


def distinct(criteria: list[Criterion]) -> list[Criterion]:
    """The first of each, so list the binding ones first."""
    first: dict[tuple[str, str], Criterion] = {}
    for criterion in criteria:
        first.setdefault((criterion.kind, criterion.subject), criterion)
    return list(first.values())


def first_criteria(record: Record, spec: Spec) -> list[Criterion]:
    """For the user's project as it came. A change is first run as it stands, so its new expectations wait."""
    criteria = [] if spec.job.plans_first_try else users_expectations(spec.options)
    if record.is_about(spec.options.command):
        criteria += expectations([], [text for text in record.expect_output if is_quoted(text, record.goal)], "goal")
        criteria += expectations(record.expect_files, record.expect_output, "user")
    return distinct([*criteria, *spec.criteria])
