"""Running `uv lock`. It obeys the project's pyproject.toml, so it runs isolated, with none of the user's indexes."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from uv import find_uv_bin

from .environments import Environments
from .invocation import Invocation, Limits
from .isolation import run_isolated
from .scratch import scratch_folder
from .uv import certificates_in, connection_variables
from .workdir import read_plain_file

_LONGEST_LOCK = 50 * 2**20


class NoSolution(Exception):
    """No releases meet the requirements on every Python that the project declares."""


def uv_lock(texts: Mapping[str, str], releases: Sequence[str], environments: Environments) -> str | None:
    """The uv.lock of these files with these releases in it, and all else kept. None if uv cannot tell here.

    Raises NoSolution.
    """
    user = environments.sources.search().user
    if user.no_index:
        return None
    arguments = ["lock", "--python", str(environments.interpreter.path)]
    arguments += [f"--upgrade-package={release}" for release in releases]
    if not environments.allow_build:
        arguments.append("--no-build")
    with scratch_folder() as scratch:
        variables = connection_variables(user, scratch)
        project = scratch / "project"
        for path, text in texts.items():
            (project / path).parent.mkdir(parents=True, exist_ok=True)
            (project / path).write_text(text, encoding="utf-8")
        invocation = Invocation(
            argv=[find_uv_bin(), *arguments],
            workdir=project,
            scratch=scratch,
            readable=[Path(find_uv_bin()), environments.interpreter.prefix, *certificates_in(variables)],
            env=variables | {"PATH": "/usr/local/bin:/usr/bin:/bin"},
            limits=Limits(seconds=600),
            network=True,
        )
        outcome = run_isolated(invocation, environments.isolation)
        _, is_unsolved, reason = " ".join(outcome.stderr.split()).partition("No solution found")
        # The user's own uv may build what has no wheel, and have an index that has what is not found.
        if is_unsolved and ("satisfy Python" in reason or not re.search("wheels|not found in", reason)):
            raise NoSolution(reason.partition("cause: ")[2] or reason)
        if outcome.exit_code:
            return None
        body = read_plain_file(project / "uv.lock", _LONGEST_LOCK)
    return body.decode("utf-8", "replace") if body else None
