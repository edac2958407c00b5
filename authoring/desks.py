"""Who may see what. A role's tools reach only the copy that it gets here.

The tester's files are in no copy: they lie in the suite, apart from every project.
"""

from ..state.conversation import Desk
from ..state.project import Environment, Project
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from ..workspace.suites import belongs_to_the_tests


def as_it_came(files: ProjectFiles, spec: Spec) -> Desk | None:
    """For the planner, the tester and the judge, who see no draft."""
    return _desk(Project(base=files.project.base, entry_point=files.project.entry_point), spec)


def to_edit(files: ProjectFiles, spec: Spec, old: Environment | None = None) -> Desk | None:
    """For the coder and the repairer."""
    return _desk(files.project, spec, may_edit=True, old=old)


def to_review(files: ProjectFiles, spec: Spec) -> Desk | None:
    return _desk(files.project, spec)


def without_tests(files: ProjectFiles, spec: Spec) -> Desk | None:
    """For the mutator, which would otherwise plant what the tests are sure to catch, or to miss."""
    tests = [path for path in files if belongs_to_the_tests(path, files)]
    return _desk(files.without(tests).updated(deleted=[*files.project.deleted, *tests]).project, spec)


def edits_at(desk: Desk | None, files: ProjectFiles) -> dict[str, str]:
    """The new text of each file that a role changed with its tools."""
    after = files.of(desk.project) if desk else files
    return {path: after.text(path) for path in after.changed_from(files) if path in after}


def _desk(project: Project, spec: Spec, may_edit: bool = False, old: Environment | None = None) -> Desk | None:
    return Desk(project=project, may_edit=may_edit, old=old) if spec.policy.offers_tools else None
