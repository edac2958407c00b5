"""`sage audit --hook`: a coding agent's Stop hook, which sends it back with the findings of a failed audit."""

import sys
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from ..config import Config
from ..state.errors import InputError
from ..state.project import digest_of
from ..state.text import shorten, visible
from ..workspace.commits import Difference
from .flags import given

MOST_BLOCKS_IN_A_ROW = 3
_ADVICE = (
    "Mend the code, and do not weaken, skip or delete a test to get past this. If the user asked for what a finding "
    "objects to, leave it, tell them of the finding, and stop."
)


class _Event(BaseModel):
    session_id: str = ""
    cwd: Path = Path()


class _Block(BaseModel):
    decision: str = "block"
    reason: str


class _Warning(BaseModel):
    """For the user, and not the agent."""

    message: str = Field(serialization_alias="systemMessage")


class _Memory(BaseModel):
    """Of one session in one folder."""

    audited: str = ""
    blocks: int = 0
    commit: str = ""
    """While it is being sent back, so that committing the change does not hide it."""
    faults: list[str] = []


def stop_hook(source: Path | None, claim: str, since: str | None, *flags: object) -> None:
    try:
        event = _Event.model_validate_json(sys.stdin.buffer.read())
    except ValidationError as error:
        raise InputError("--hook reads a Stop hook's JSON object from standard input.") from error
    folder = (source or _top_of(event.cwd)).resolve()
    place = Config.load().home / "hooks" / digest_of(f"{event.session_id} {folder}".encode(errors="replace"))[:32]
    memory = _Memory.model_validate_json(place.read_bytes()) if place.exists() else _Memory()
    difference = Difference.since(folder, since or memory.commit or "HEAD")
    if (digest := difference.digest) == memory.audited:  # an agent that stands by its change may stop
        faults, blocks = memory.faults, 0
    else:
        faults = _faults(folder, claim, difference.commit, *flags) if digest else []
        blocks = memory.blocks + 1 if faults and memory.blocks < MOST_BLOCKS_IN_A_ROW else 0
    held = _Memory(audited=digest, blocks=blocks, commit=difference.commit, faults=faults)
    place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    place.write_text((held if blocks else _Memory(audited=digest)).model_dump_json())
    if blocks:
        reason = "\n\n".join(["SAGE audited your change, and it fails.", shorten("\n\n".join(faults), 8000), _ADVICE])
        print(_Block(reason=reason).model_dump_json())
    elif faults:
        message = visible(shorten("\n\n".join(["The change still fails SAGE's audit:", *faults]), 2000))
        print(_Warning(message=message).model_dump_json(by_alias=True))


def _top_of(folder: Path) -> Path:
    """An agent may have gone into a folder of its repository."""
    folder = folder.absolute()
    return next((one for one in (folder, *folder.parents) if (one / ".git").exists()), folder)


def _faults(folder: Path, claim: str, commit: str, *flags: object) -> list[str]:
    from ..runs.choices import Choices
    from ..runs.runner import Runner
    from ..store.store import open_store

    request, config = Choices.of(**given(*flags), since=commit).request("audit", claim, folder), Config.load()
    if not request.settings.endpoint.needs_no_download:
        request = replace(request, options=request.options.model_copy(update={"use_model": False}))
    with open_store(config) as store:
        result = Runner(config, store).start(request)
    return result.unmet if result.status == "failed" else []
