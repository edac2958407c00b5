"""What a project must do to pass, and what is only worth a warning."""

from collections.abc import Iterable

from ..state.attempt import Criterion
from ..state.spec import Spec
from ..workspace.handover import Record


def expectations(files: Iterable[str], output: Iterable[str], binding: bool = True) -> list[Criterion]:
    return [
        *(Criterion(kind="file", subject=path, binding=binding) for path in files),
        *(Criterion(kind="output", subject=text, binding=binding) for text in output if text.strip()),
    ]


def distinct(criteria: list[Criterion]) -> list[Criterion]:
    """The first of each, so list the binding ones first."""
    first: dict[tuple[str, str], Criterion] = {}
    for criterion in criteria:
        first.setdefault((criterion.kind, criterion.subject), criterion)
    return list(first.values())


def first_criteria(record: Record, spec: Spec) -> list[Criterion]:
    """For the user's project as it came. A change is first run as it stands, so its new expectations wait."""
    criteria = []
    if not spec.changes_behaviour:
        criteria += expectations(spec.options.expect_files, spec.options.expect_output)
    if spec.options.command in (None, record.command):
        criteria += expectations(record.expect_files, record.expect_output)
    return distinct(criteria)
