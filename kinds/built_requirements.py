"""An attempt's requirements are those that `pip install .` would get, so a pin that misses them cannot pass."""

from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ..dependencies.base import Dependencies
from ..dependencies.distribution import Packaging, is_meant_to_build
from ..dependencies.existing import ExistingDependencies
from ..dependencies.manifests.requires_dist import split_extra
from ..dependencies.manifests.toml_entries import as_list, at
from ..dependencies.resolving import implied
from ..state.requirements import is_requirement
from ..state.sources import Sourcing
from ..workspace.files import ProjectFiles
from .builds import Builder
from .wheels import Wheel


def as_its_backend_says(dependencies: Dependencies, builder: Builder) -> tuple[Dependencies, list[str]]:
    """With what stops the installation, if anything. Where the backend does not run, the first reading stands."""
    files = dependencies.files
    wheel = builder.built(files).wheel if _is_left_to_the_backend(files) else Wheel()
    if not wheel.files and files.project.requires_dist is None:
        return dependencies, []
    lines, faults = _by_name(wheel, dependencies.declared.sourcing)
    told = replace(dependencies, files=files.updated(requires_dist=lines if wheel.files else None))
    if files.project.requires_dist is None and told.declared.requirements != dependencies.declared.requirements:
        # What was left out because the first reading brought it along may now be needed by name.
        environments, whole = builder.executor.environments, files.updated(dropped=[])
        before = implied(ExistingDependencies(whole, told.spec), environments)
        after = implied(ExistingDependencies(told.files.updated(dropped=[]), told.spec), environments)
        dropped = set(files.project.dropped).difference(before).union(after)
        told = replace(told, files=told.files.updated(dropped=sorted(dropped)))
    return replace(told, files=files.of(told.settled())), faults


def _by_name(wheel: Wheel, sourcing: Sourcing) -> tuple[list[str], list[str]]:
    """Its requirements without their URLs. A public package must not stand in for one whose URL was not foreseen."""
    placed = {source.package for source in sourcing.sources} | set(sourcing.excluded)
    lines, faults = [], []
    for line in wheel.requires_dist:
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            continue  # the build has failed for it
        name, url = canonicalize_name(requirement.name), requirement.url
        requirement.url = None
        if url and name not in placed:
            if not split_extra(line)[0]:
                faults.append(f"Its build computes a URL for {name}; write it out, as NAME @ URL.")
        elif is_requirement(str(requirement)) and name != canonicalize_name(wheel.metadata.get("Name", "")):
            lines.append(str(requirement))
    return lines, faults


def _is_left_to_the_backend(files: ProjectFiles) -> bool:
    packaging = Packaging.if_valid(files)
    if not is_meant_to_build(files) or at(packaging.tool, ("poetry", "dependencies")):
        return False
    return not packaging.project or "dependencies" in as_list(packaging.project.get("dynamic"))
