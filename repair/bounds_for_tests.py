"""Where a library's tests call what is gone, its users should not be held back for that."""

from ..dependencies.existing import ExistingDependencies
from ..diagnosis.inspection import hides_its_cause
from ..state.attempt import Repair
from ..state.history import History
from ..state.paths import is_test_file
from ..state.requirements import is_requirement, name_of, parse_requirement
from ..state.spec import Spec
from ..workspace.files import ProjectFiles


def for_the_tests_alone(repair: Repair, files: ProjectFiles, spec: Spec, history: History) -> Repair:
    """The repair, marked so if all it does is to hold back what only the tests trip over."""
    base, result = history.attempt(repair.base), repair.result
    if not spec.job.only_repairs or spec.job.original_must_work or result.edits or result.remove_requirements:
        return repair
    installed, crashes = base.environment.versions, [cause.crash for cause in base.causes]
    holds = [
        is_requirement(text)
        and name_of(text) in installed
        and installed[name_of(text)] not in parse_requirement(text).specifier
        for text in result.add_requirements
    ]
    in_tests = [one and one.place and is_test_file(one.place.path) and not hides_its_cause(one) for one in crashes]
    is_theirs = holds and in_tests and all([*holds, *in_tests]) and ExistingDependencies(files, spec).is_a_library
    return repair.model_copy(update={"for_tests": bool(is_theirs)})
