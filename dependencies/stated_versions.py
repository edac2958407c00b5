"""The versions that a goal asks for."""

import re

from ..state.requirements import is_requirement, parse_requirement, unpinned


def with_stated_version(requirement: str, goal: str) -> str:
    """The requirement without its own version range, and with the goal's if the goal gives one."""
    bare = unpinned(requirement)
    name = re.sub(r"\\?[-_.]", "[-_.]", re.escape(parse_requirement(requirement).name))
    bound = r"(?:[<>]=?|[=~!]=)\s*\d+(?:\.(?:\d+|\*))*"
    if (exact := re.search(rf"(?i)(?<![\w-]){name}\s*({bound}(?:\s*,\s*{bound})*)", goal)) and is_requirement(
        bare + exact[1]
    ):
        return bare + exact[1].replace(" ", "")
    if loose := re.search(
        rf"(?i)(?<![\w-]){name} (?:version |v)?(\d+(?=\.x)|\d+\.\d+(?:\.\d+)?)(\+| or (?:newer|later))?", goal
    ):
        version, or_newer = loose.groups()
        if or_newer:
            return f"{bare}>={version}"
        return f"{bare}=={version}.*" if version.count(".") < 2 else f"{bare}=={version}"
    return bare
