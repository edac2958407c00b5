"""Hand over the chosen attempt. A node of its own, so that a crash in it repeats exactly the same files."""

import os
from pathlib import Path

from ..diagnosis.verdict import verdict_on
from ..judging.examples import standing_examples
from ..judging.layout import tests_to_deliver
from ..judging.outside import has_stand_ins
from ..kinds.program import usage_of
from ..services import Services
from ..state.attempt import Attempt
from ..state.errors import InputError
from ..state.manual import Manual
from ..state.run import RunState, Update
from ..state.spec import Spec
from ..state.text import shorten, some_of
from ..state.trust import harmless_names
from ..workspace import delivery as folders
from ..workspace.apply import ChangedMeanwhile, apply_changes, is_own_doing
from ..workspace.files import ProjectFiles, diff
from ..workspace.handover import handed_over, hiding_checks, with_tests
from ..workspace.logins import WithLogins
from ..workspace.modes import modes_of
from ..workspace.snapshots import changed_since


def deliver(state: RunState, services: Services) -> Update:
    state = state.job.chosen(state, services)
    if state.delivery is None:
        return {"status": "failed", "unmet": state.unmet or ["no project was written"]}
    attempt = state.attempt(state.delivery.attempt)
    tested, mask = services.files(attempt.project), services.mask_for(state)
    verdict = verdict_on(state.delivery, state.stop_reason, tested, state.spec, state.history, state.challenge)
    handing_over = {
        "shown": mask.hide(verdict.shown),  # for the README
        "caveats": verdict.caveats,
        "tests": tests_to_deliver(attempt, tested, state.spec),
        "usage": usage_of(tested, attempt.use, state.spec),
        "manual": _manual(tested, state.spec),
        "examples": [one.model_copy(update={"output": mask.hide(one.output)}) for one in state.delivery.examples],
        "records_digests": True,
    }
    delivery, update = state.delivery.model_copy(update=handing_over), verdict.as_update()
    update |= state.job.reported(delivery, state, services)
    if not state.job.delivers:
        return update | {"diagnoses": state.diagnoses, "delivery": delivery, "warnings": state.warned(*verdict.caveats)}
    files = handed_over(attempt, delivery, state.spec, services.blobs)
    hiding = hiding_checks(with_tests(tested, delivery.tests))
    notes = [f"What the model wrote in {path} is left out: it would hide checks from a later run." for path in hiding]
    notes += _renamed(attempt, files, services)
    update |= {"delivery": delivery, "warnings": state.warned(*delivery.caveats, *notes)}
    if not state.job.from_scratch:
        original = services.files(state.attempt(1).project)
        output = {*delivery.outputs, *(delivery.outdated or ())}
        update |= {"changed_files": files.changed_from(original), "diff": diff(original, files, but_for=output)}
    state = state.model_copy(update=update)
    files = WithLogins(files, services.settings.source_dir)
    services.blobs.flush()  # the store may be about to hold the only copy of the user's files as they were
    goes_back = services.settings.apply or services.settings.branch
    is_to_be_written = goes_back and state.status == "verified" and state.changed_files
    if is_to_be_written and (changed := _changed_meanwhile(files, state, services)):
        return update | _refusal(some_of(changed, 5), services)
    if services.settings.apply:
        return update | _apply(files, state, services)
    if services.settings.branch:
        update["warnings"] = state.warnings = state.warned(*_about_absent_inputs(files, state, services))
    if services.settings.output_dir:
        return update | _write(files, Path(services.settings.output_dir), state, services)
    return update


def _manual(files: ProjectFiles, spec: Spec) -> Manual:
    calls_outside = spec.manual.calls_outside or has_stand_ins(files, spec)
    manual = spec.manual.model_copy(update={"examples": standing_examples(spec), "calls_outside": calls_outside})
    if spec.job.from_scratch and not manual.description:  # a short plan has none
        return manual.model_copy(update={"description": shorten(spec.goal.partition("\n")[0], 400)})
    return manual


def _renamed(attempt: Attempt, delivered: ProjectFiles, services: Services) -> list[str]:
    names = harmless_names(attempt.written, services.files(attempt.project))
    moves = [f"{old} as {new}" for old, new in names.items() if new in delivered]
    if not moves:
        return []
    return [f"What the program wrote must not steer a later run, so SAGE delivers {some_of(moves, 5)}."]


def _write(files: ProjectFiles, folder: Path, state: RunState, services: Services) -> Update:
    earlier = services.blobs.tree(state.delivered_tree)
    target = folders.deliver(files, state.spec, folder, services.run_id, earlier)
    moved = [f"{folder} has gained other files, so the project is in {target} instead."] if target != folder else []
    return {
        "output_dir": str(target),
        "delivered_tree": services.blobs.put_tree(folders.tree_of(files)),
        "warnings": state.warned(*moved),
    }


def _changed_meanwhile(files: ProjectFiles, state: RunState, services: Services) -> list[str]:
    source = Path(str(services.settings.source_dir))
    before = WithLogins(services.files(state.attempt(1).project), str(source))
    inputs = {one.path for one in state.inputs}
    found = services.blobs.tree(state.snapshot)
    try:
        if state.snapshot:
            changed = changed_since(found, source, state.script)
        else:  # a run from before there were snapshots knows only the files that it tested
            changed = [path for path in before.keys() - inputs if not folders.still_holds(source, {path: before[path]})]
    except (OSError, InputError):  # it is gone, or can no longer be taken
        return [str(source / state.script)]
    copied = {path for path in inputs - found.keys() if folders.still_holds(source, {path: files[path]})}
    changed = [path for path in changed if path not in copied and not is_own_doing(path, before, files, source)]
    return changed + [name for name in state.spec.empty_folders if not (source / name).is_dir()]


def _refusal(changed: str, services: Services) -> Update:
    outcome = "The repair was not applied" if services.settings.apply else "No branch was made"
    refusal = (
        f"{outcome}, because {changed} changed meanwhile, and the project is no longer what was tested. "
        f"Start a new run to test it as it is now; `sage export {services.run_id} --format patch` gives this result."
    )
    return {"status": "failed", "stop_reason": "changed_meanwhile", "unmet": [refusal]}


def _apply(files: ProjectFiles, state: RunState, services: Services) -> Update:
    source = Path(str(services.settings.source_dir))
    if state.status != "verified":
        return {"warnings": state.warned(f"Nothing was verified, so {source} was left as it is.")}
    try:
        apply_changes(WithLogins(services.files(state.attempt(1).project), str(source)), files, source)
    except ChangedMeanwhile as changed:
        return _refusal(str(changed), services)
    if state.delivery and state.delivery.outdated is not None:  # a generated project holds its inputs
        new = {one.path: files[one.path] for one in state.inputs if not os.path.lexists(source / one.path)}
        inside = {path: body for path, body in new.items() if (source / path).resolve().is_relative_to(source)}
        folders.write_files(inside, modes_of(files, state.spec), source)
    return {"output_dir": str(source), "warnings": state.warned(*_about_absent_inputs(files, state, services))}


def _about_absent_inputs(files: ProjectFiles, state: RunState, services: Services) -> list[str]:
    source = Path(str(services.settings.source_dir))
    absent = [one.path for one in state.inputs if not folders.still_holds(source, {one.path: files[one.path]})]
    warning = f"It was tested with inputs that {source} lacks, or has in another version: {', '.join(absent[:5])}."
    return [warning] if absent else []
