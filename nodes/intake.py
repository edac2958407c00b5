"""A folder becomes a project."""

from ..dependencies.existing import ExistingDependencies
from ..dependencies.resolving import implied, uninstallable
from ..judging.criteria import first_criteria
from ..services import Services
from ..state.manual import Manual
from ..state.requirements import names_of
from ..state.run import RunState, Update
from ..state.stand_ins import StandIns
from ..state.suite import Suite
from ..state.trust import RECORD_NAME
from ..workspace.handover import read_record
from ..workspace.suites import belongs_to_the_tests, protected_tests


def intake(state: RunState, services: Services) -> Update:
    """Find what the project needs, what it must do, and which of its files no repair may touch."""
    files, spec = services.files(state.project), state.spec
    record, environments = read_record(files.get(RECORD_NAME)), services.executor.environments
    files = files.updated(dropped=implied(ExistingDependencies(files, spec), environments))
    dependencies = ExistingDependencies(files, spec)
    tests = [path for path in files if belongs_to_the_tests(path, files)]
    notes, missed = list(dependencies.assumptions()), []
    unchecked = [*state.unchecked, *dependencies.declared.notes, *dependencies.not_as_in_tox()]
    lock = [dependencies.lock.path, *dependencies.lock.paths] if dependencies.lock else []
    if left_out := uninstallable(dependencies, environments):
        missed = list(filter(dependencies.uses, left_out))
        dropped = sorted({*files.project.dropped, *names_of(left_out)})
        dependencies = ExistingDependencies(files.updated(dropped=dropped), spec)
    if unused := [tool for tool in left_out if tool not in missed]:
        notes.append(f"SAGE left out what it cannot install and nothing here depends on: {', '.join(unused)}.")
    if missed:
        unchecked.append(f"SAGE could not install {', '.join(missed)}, so the code that uses it did not run.")
    return {
        "project": dependencies.settled(),
        "criteria": first_criteria(record, spec),
        "protected": sorted({*state.protected, *record.inputs, *lock, *protected_tests(tests, spec.command)}),
        "earlier_manual": record.manual,
        "stand_ins": _beyond(record.manual, state.stand_ins),
        "facts": services.facts([]),
        "vouched_for": dependencies.all_listed,
        "missed_tools": missed,
        "unchecked": unchecked,
        "iterations": 0 if spec.job.plans_first_try else 1,
        "suite": Suite(pending=spec.job.only_repairs and spec.job.changes_behaviour and spec.has_tester),
        "warnings": state.warned(*notes),
    }


def _beyond(manual: Manual, stand_ins: StandIns) -> StandIns:
    """A setting that has an example needs no stand-in for the owner's value."""
    declared = {setting.name for setting in manual.settings}
    return StandIns() if declared and declared >= {name for name, _ in stand_ins.settings} else stand_ins
