"""An attempt's requirements are those that `pip install .` would get, so a pin that misses them cannot pass."""

from dataclasses import replace

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from ..dependencies.base import Dependencies
from ..dependencies.distribution import Packaging, is_meant_to_build
from ..dependencies.manifests.requires_dist import split_extra
from ..dependencies.manifests.toml_entries import as_list, at
from ..state.requirements import is_requirement
from ..workspace.files import ProjectFiles
from .builds import Builder


def as_its_backend_says(dependencies: Dependencies, builder: Builder) -> tuple[Dependencies, list[str]]:
    """With what stops the installation, if anything. Where the backend does not run, the first reading stands."""
    files, sourcing = dependencies.files, dependencies.declared.sourcing
    wheel = builder.built(files).wheel if _is_left_to_the_backend(files) else None
    if not (wheel and wheel.files) and files.project.requires_dist is None:
        return dependencies, []
    placed = {source.package for source in sourcing.sources} | set(sourcing.excluded)
    lines, faults = [], []
    for line in wheel.requires_dist if wheel else []:
        try:
            requirement = Requirement(line)
        except InvalidRequirement:
            continue  # the build has failed for it
        is_unplaced = requirement.url and canonicalize_name(requirement.name) not in placed
        requirement.url = None
        if not is_unplaced and is_requirement(str(requirement)):
            lines.append(str(requirement))
        elif not split_extra(line)[0]:  # a stranger's package of that name must not stand in for it
            faults.append(f"Its build computes a URL for {requirement.name}; write it out, as NAME @ URL.")
    told = replace(dependencies, files=files.updated(requires_dist=lines if wheel and wheel.files else None))
    return replace(told, files=files.of(told.settled())), faults


def _is_left_to_the_backend(files: ProjectFiles) -> bool:
    packaging = Packaging.if_valid(files)
    if not is_meant_to_build(files) or at(packaging.tool, ("poetry", "dependencies")):
        return False
    return not packaging.project or "dependencies" in as_list(packaging.project.get("dynamic"))
