"""What somebody else's change imports and does not declare, or declares though it does not exist."""

from collections.abc import Collection, Iterator, Mapping

from packaging.utils import canonicalize_name

from ..dependencies.existing import ExistingDependencies
from ..dependencies.manifests import listed_in
from ..dependencies.manifests.compiled_from import LISTS
from ..dependencies.manifests.script_metadata import has_block
from ..dependencies.manifests.walk import Walk
from ..dependencies.packages import is_standard, known_provider
from ..source.imports import imports_in, local_files, own_module_names
from ..state.attempt import Attempt
from ..state.check import Check, Criterion
from ..state.execution import Frame
from ..state.paths import is_aside, is_for_developers
from ..state.requirements import name_of, names_of, unpinned
from ..workspace.files import ProjectFiles
from ..workspace.suites import belongs_to_the_tests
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
    providers = dict(environments.providers(attempt.environment))
    if not (before := monitor.earlier[0].environment).error:
        providers |= environments.providers(before)
    changed = files.changed_from(base)
    now = dict(_unlisted(dependencies, providers, changed))
    old = dict(_unlisted(ExistingDependencies(base, monitor.spec), providers, changed)) if now else {}
    for (module, is_for_users), place in now.items():
        if (module, is_for_users) not in old and (module, True) not in old:
            whose = " for its users" if is_for_users else ""
            yield _unmet(module, f"it is imported, and no dependency file lists it{whose}", [place])


def _unlisted(
    dependencies: ExistingDependencies, providers: Mapping[str, str], changed: Collection[str]
) -> Iterator[tuple[tuple[str, bool], Frame]]:
    """Each module with whether the program imports it, for which a list for the tests is not enough."""
    files, in_use = dependencies.files, set(dependencies.files_in_use())
    own = own_module_names([*files, *dependencies.spec.left_out]) | {"pytest", "_pytest"}
    in_any_list = [text for path in Walk(files).matching(LISTS) for text in listed_in(files, path)]
    listed = {True: names_of(dependencies.listed_for_users), False: names_of([*dependencies.all_listed, *in_any_list])}
    for path in files.python:
        is_a_part = path in in_use or f"{path.rpartition('/')[0]}/__init__.py" in files
        is_run_by_others = is_aside(path) or path == "build.py"
        if not is_a_part and (path not in changed or is_run_by_others or has_block(files.text(path))):
            continue
        is_for_users = is_a_part and not (belongs_to_the_tests(path, files) or is_for_developers(path))
        for found in imports_in(files.text(path)):
            module = found.module.partition(".")[0]
            if found.level or found.optional or module in own or is_standard(module) or local_files(files, path, found):
                continue
            packages = filter(None, [providers.get(module), known_provider(found.module), module])
            if listed[is_for_users].isdisjoint(map(canonicalize_name, packages)):
                yield (module, is_for_users), Frame(path=path, line=found.line)


def _unmet(name: str, detail: str, places: list[Frame]) -> Check:
    return Check(
        criterion=Criterion(kind="dependency", subject=name, source="smoke"), met=False, detail=detail, places=places
    )
