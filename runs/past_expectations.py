"""What earlier runs expected of a folder. A user's own project has no `.sage.json` to hold it, so the store does."""

from pathlib import Path

from ..state.check import Criterion
from ..state.run import RunState
from ..state.trust import RECORD_NAME
from ..store.store import Store
from ..workspace.files import Bodies
from ..workspace.handover import read_record
from .exports import delivered_files


def unrecorded_expectations(state: RunState, bodies: Bodies) -> list[Criterion]:
    """Those that the record has are left to it, where the user can edit them."""
    if state.delivery is None:
        return []
    record = read_record(delivered_files(state, bodies).get(RECORD_NAME))
    recorded = {"file": record.expect_files, "output": record.expect_output}
    return [
        Criterion(kind=criterion.kind, subject=criterion.subject, source="user")
        for criterion in state.delivery.criteria
        if criterion.binding and criterion.source != "smoke" and criterion.kind in recorded
        if criterion.subject not in recorded[criterion.kind]
    ]


def remembered_for(source: Path, store: Store) -> list[Criterion]:
    """From the runs that wrote to this folder. They do not bind yet, since it may hold another project by now."""
    folder = str((source if source.is_dir() else source.parent).resolve())
    found = []
    for listing in store.listings():
        if listing.result.output_dir != folder:
            continue
        run = store.find(listing.result.run_id)
        state = run.state()
        if source.is_dir() or state.project.entry_point == source.name:
            found += unrecorded_expectations(state, run.blobs)
            if not state.job.only_repairs:  # it took over whatever was expected before it
                break
    return [criterion.model_copy(update={"binding": False}) for criterion in found]
