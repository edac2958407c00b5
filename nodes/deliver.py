"""Hand over the chosen attempt. A node of its own, so that a crash in it repeats exactly the same files."""

from pathlib import Path

from ..runs.verdict import caveats, doubts_about_change, shortfalls
from ..state.run import Delivery, RunState, Update
from ..workspace import delivery as folders
from ..workspace.apply import ChangedMeanwhile, apply_changes
from ..workspace.handover import delivered_files
from .services import Services


def deliver(state: RunState, services: Services) -> Update:
    delivery = state.delivery
    if delivery is None:
        return {"status": "failed", "unmet": ["no project was written"]}
    attempt = state.attempt(delivery.attempt)
    files = services.files(attempt.project)
    delivery = delivery.model_copy(
        update={"caveats": caveats(attempt, state) + doubts_about_change(attempt, files, state)}
    )
    update: Update = {
        "delivery": delivery,
        "status": "verified" if delivery.verified else "failed",
        "unmet": shortfalls(attempt, state, files),
        "warnings": state.warned(*delivery.caveats),
    }
    state = state.model_copy(update=update)
    if services.settings.apply:
        return update | _apply(delivery, state, services)
    if services.settings.output_dir:
        return update | _write(Path(services.settings.output_dir), state, services)
    return update


def _write(folder: Path, state: RunState, services: Services) -> Update:
    files = delivered_files(state, services.blobs)
    earlier = services.blobs.tree(state.delivered_tree)
    target = folders.deliver(files, state.empty_folders, folder, services.run_id, earlier)
    moved = [f"{folder} has gained other files, so the project is in {target} instead."] * (target != folder)
    return {
        "output_dir": str(target),
        "delivered_tree": services.blobs.put_tree(folders.tree_of(files)),
        "warnings": state.warned(*moved),
    }


def _apply(delivery: Delivery, state: RunState, services: Services) -> Update:
    source = Path(str(services.settings.source_dir))
    if not delivery.verified:
        return {"warnings": state.warned(f"Nothing was verified, so {source} was left as it is.")}
    try:
        apply_changes(services.files(state.attempt(1).project), delivered_files(state, services.blobs), source)
    except ChangedMeanwhile as changed:
        refusal = (
            f"The repair was not applied, because {changed} changed meanwhile. "
            f"`sage export {services.run_id} --format patch` gives it as a patch."
        )
        return {"status": "failed", "stop_reason": "changed_meanwhile", "unmet": [refusal]}
    return {"output_dir": str(source)}
