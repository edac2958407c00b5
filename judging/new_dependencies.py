"""What somebody else's change imports and does not declare, or declares though it does not exist."""

from collections.abc import Iterator

from packaging.utils import canonicalize_name

from ..dependencies.existing import ExistingDependencies
from ..dependencies.packages import is_standard, known_provider
from ..source.imports import imports_in, local_files, own_module_names
from ..state.attempt import Attempt, Check, Criterion, Frame
from ..state.requirements import name_of, names_of, unpinned
from ..workspace.files import ProjectFiles
from .monitor import Monitor


def new_dependencies(attempt: Attempt, files: ProjectFiles, monitor: Monitor) -> Iterator[Check]:
    """Also on a line that no test reaches, and in an extra that no test installs."""
    base, environments = files.of(monitor.earlier[0].project), monitor.executor.environments
    dependencies = ExistingDependencies(files, monitor.spec)
    listed, installed = dependencies.all_listed, attempt.environment.versions
    known = names_of(ExistingDependencies(base, monitor.spec).all_listed) | installed.keys()
    for text in listed:
        if name_of(text) not in known and environments.resolve([unpinned(text)]).error:
            yield _unmet(name_of(text), "it is declared, and the index has no release of it for this Python", [])
    old = {found.module.partition(".")[0] for path in base.python for found in imports_in(base.text(path))}
    old |= own_module_names([*files, *monitor.spec.left_out]) | {"pytest", "_pytest"}
    in_use = set(dependencies.files_in_use())
    for path in files.changed_from(base):
        is_in_a_package = f"{path.rpartition('/')[0]}/__init__.py" in files
        for found in (
            imports_in(files.text(path)) if path in files.python and (path in in_use or is_in_a_package) else ()
        ):
            module = found.module.partition(".")[0]
            if found.level or found.optional or module in old or is_standard(module) or local_files(files, path, found):
                continue
            old.add(module)
            providers = [environments.providers(attempt.environment).get(module), known_provider(found.module), module]
            if names_of(listed).isdisjoint(map(canonicalize_name, filter(None, providers))):
                yield _unmet(
                    module, "it is imported, and no dependency file lists it", [Frame(path=path, line=found.line)]
                )


def _unmet(name: str, detail: str, places: list[Frame]) -> Check:
    return Check(
        criterion=Criterion(kind="dependency", subject=name, source="smoke"), met=False, detail=detail, places=places
    )
