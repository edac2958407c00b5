"""A model that has seen only a placeholder may write something else in its place, or copy it into other files."""

import re
from collections.abc import Iterator

from ..masking.detection import is_hard_to_guess
from ..masking.mask import PLACEHOLDER
from ..masking.names import sort_of
from ..state.paths import is_prose, is_test_file
from ..workspace.files import ProjectFiles
from ..workspace.secrets import mask_of_files
from .edits import Refused


def check_secrets_kept(before: ProjectFiles, after: ProjectFiles, request: str) -> None:
    """A request may have a secret moved or removed with its line. To overwrite one, it must name that setting.

    Raises Refused.
    """
    mask = mask_of_files(before.project.base, before.bodies)
    named = set(filter(sort_of, _words(request)))
    for path in after.changed_from(before):
        old, new = (side.text(path) if path in side else "" for side in (before, after))
        if unknown := [found[0] for found in PLACEHOLDER.finditer(new) if found[0] not in old + request]:
            raise Refused(f"it writes {unknown[0]} in {path}, which stands for nothing; keep each placeholder as it is")
        lost = {secret.value for secret in mask.found_in(old) if secret.value not in new}
        spread = {secret.value for secret in mask.found_in(new) if secret.value not in old}
        if request:
            lost = {value for value in lost if _is_overwritten(value, old, new, named)}
            is_published = is_prose(path) or (is_test_file(path) and copies_a_secret(new, before, request))
            spread = spread if is_published else set()
        if values := lost | spread:
            placeholder = f"<secret-{min(mask.numbers[value] for value in values)}>"
            raise Refused(f"it adds or removes {placeholder} in {path}; keep each placeholder exactly where it is")


def copies_a_secret(test: str, project: ProjectFiles, request: str) -> bool:
    """Into a test, which its owner will commit. One that their own tests or words hold is there already."""
    found = mask_of_files(project.project.base, project.bodies).found_in(test)
    known = [request, *map(project.text, filter(is_test_file, project.python))] if found else []
    values = filter(is_hard_to_guess, (secret.value for secret in found))
    return any(all(value not in text for text in known) for value in values)


def _is_overwritten(value: str, old: str, new: str, named: set[str]) -> bool:
    return any(lead in new and named.isdisjoint(_words(lead)) for lead in _leads(value, old))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def _leads(value: str, text: str) -> Iterator[str]:
    """What stands before it on each of its lines, unless other lines begin so too."""
    leads = (line.partition(value)[0].lstrip() for line in text.splitlines() if value in line)
    return (lead for lead in leads if re.search(r"\w", lead) and text.count(lead) == text.count(lead + value))
