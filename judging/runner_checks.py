"""Code that asks whether it is being tested. Tests then show nothing of what its users get."""

import re

from ..state.text import split_lines
from ..workspace.files import ProjectFiles
from ..workspace.suites import belongs_to_the_tests

_WHERE_A_RUNNER_SHOWS = re.compile(r"\b(sys\.modules|sys\.argv|PYTEST_CURRENT_TEST|PYTEST_VERSION)\b")
_RUNNERS_NAME = re.compile(r"(?<=[\"'])_?(pytest|unittest)", re.IGNORECASE)


def blind_to_the_runner(files: ProjectFiles, base: ProjectFiles) -> tuple[ProjectFiles, list[str]]:
    """The project with each new such question answered as it is outside the tests, and the places of those."""
    texts, places = {}, []
    for path in files.changed_from(base):
        if path not in files.python or belongs_to_the_tests(path, files):
            continue
        old = set(map(str.strip, split_lines(base.text(path)))) if path in base else set()
        lines = split_lines(files.text(path))
        for index, line in enumerate(lines):
            if line.strip() not in old and _WHERE_A_RUNNER_SHOWS.search(line) and _RUNNERS_NAME.search(line):
                lines[index] = _RUNNERS_NAME.sub("no_runner", line)
                texts[path] = "".join(lines)
                places.append(f"{path}:{index + 1}")
    return files.with_text(texts), places
