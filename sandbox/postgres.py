"""A real PostgreSQL beside a program whose settings name one."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..state.errors import UnavailableError
from ..state.manual import Setting
from ..state.options import Isolation
from .environments import PROBE_FOLDER
from .invocation import Invocation
from .probe.sage_postgres import postgres_program


def with_postgres(
    invocation: Invocation, settings: Sequence[Setting], python: Path, isolation: Isolation
) -> Invocation:
    examples = {setting.name: setting.example for setting in settings if setting.is_postgres}
    if not examples:
        return invocation
    needs = f"It needs PostgreSQL, for {', '.join(examples)}"
    try:
        programs = Path(postgres_program("initdb")).parent
    except RuntimeError as error:
        raise UnavailableError(f"{needs}. {error}") from error
    if isolation == "landlock" and not invocation.network:
        raise UnavailableError(f"{needs}, and Landlock gives it no loopback. Install bubblewrap.")
    # Only a prefix that is known to be an installation, since any other could be the user's home.
    prefix = [programs.parent] if (programs.parent / "conda-meta").is_dir() else []
    script = str(PROBE_FOLDER / "sage_postgres.py")
    return replace(
        invocation,
        argv=[str(python), "-I", "-S", script, json.dumps(examples), *invocation.argv],
        readable=[*invocation.readable, PROBE_FOLDER, programs, *prefix],
        env={**invocation.env, "PATH": f"{invocation.env['PATH']}:{programs}"},
        never_as_root=True,
    )
