"""Bringing a lock along, so that installing from it gives the releases that were verified."""

import shlex
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from packaging.version import Version

from ...sandbox.environments import Environments, NotInstallable
from ...sandbox.interpreter import minor_of
from ...sandbox.locking import NoSolution, uv_lock
from ...state.errors import InputError
from ...state.project import Environment
from ...state.sources import PUBLIC_INDEX
from ...state.text import shorten
from ...workspace.files import ProjectFiles
from ..base import Dependencies
from ..manifests import read_declared
from ..manifests.toml_entries import table_at
from .compiled import CompiledList, compiled_lists
from .hashing import HashedList, hashed_lists
from .reading import Lock, parse_lock

_NAME_A_PLACE = {"index", "index-url", "extra-index-url", "find-links"}


@dataclass(frozen=True)
class LockUpdate:
    texts: dict[str, str] = field(default_factory=dict)
    to_do: list[str] = field(default_factory=list)
    """What the user must run, where SAGE could not."""
    refusals: list[str] = field(default_factory=list)
    """Why the user's own installer will not install what was verified."""


def updated_locks(
    dependencies: Dependencies, original: ProjectFiles, verified: Environment, environments: Environments
) -> LockUpdate:
    """A repair that leaves the requirements alone leaves the lock and the hashes alone, even if out of date."""
    lock = _lock_update(dependencies, original, verified, environments)
    compiled = _compiled_texts(dependencies, original, verified, environments)
    recompiled = replace(dependencies, files=dependencies.files.with_text(compiled))
    hashes = _hash_update(recompiled, original, verified, environments)
    refusals = [*lock.refusals, *hashes.refusals, *_missed_by_setup_py(dependencies.files, original)]
    return LockUpdate(lock.texts | compiled | hashes.texts, lock.to_do, refusals)


def _missed_by_setup_py(files: ProjectFiles, original: ProjectFiles) -> Iterator[str]:
    """It computes its list, and not from the requirements file that was edited in its place."""
    setup = files.text("setup.py") if "setup.py" in files else ""
    if "install_requires" not in setup or files.get("setup.py") != original.get("setup.py"):
        return
    declared, before = (read_declared(side) for side in (files, original))
    lists = [PurePosixPath(path) for path in declared.sources]
    new = [text for text in declared.requirements if text not in before.requirements]
    if new and lists and all(path.suffix == ".txt" and path.stem not in setup for path in lists):
        yield (
            f"`pip install .` takes its requirements from what setup.py computes, and not from {lists[0]}. "
            f"Put {', '.join(new[:5])} there."
        )


def _compiled_texts(
    dependencies: Dependencies, original: ProjectFiles, verified: Environment, environments: Environments
) -> dict[str, str]:
    files = dependencies.files
    texts: dict[str, str] = {}
    if verified.error:
        return texts
    for path in compiled_lists(dependencies.declared, files, original):
        listing = CompiledList(path, files.with_text(texts), original, verified, environments.on(verified.python))
        texts |= listing.in_step()
    return texts


def _hash_update(
    dependencies: Dependencies, original: ProjectFiles, verified: Environment, environments: Environments
) -> LockUpdate:
    files, update = dependencies.files, LockUpdate()
    if verified.error:
        return update
    paths = list(hashed_lists(dependencies.declared, original))
    is_edited = any(files.get(path) != original.get(path) for path in paths)
    is_edited = is_edited or files.project.requirements != original.project.requirements
    for path in paths:
        listing = HashedList(path, files.with_text(update.texts), verified, environments.on(verified.python))
        try:
            lacking = listing.lacking()
            if lacking and is_edited:
                update.texts.update(listing.completed(lacking))
                continue
        except NotInstallable:
            lacking = listing.unhashed()
        if lacking:
            command = shlex.join(["uv", "pip", "compile", path, "--generate-hashes", "-o", "hashed.txt"])
            update.refusals.append(
                f"pip refuses {path}: it has hashes, but none for {', '.join(lacking[:5])}. "
                f"Run `{command}`, and put that file in its place."
            )
    return update


def _lock_update(
    dependencies: Dependencies, original: ProjectFiles, verified: Environment, environments: Environments
) -> LockUpdate:
    files, lock = dependencies.files, dependencies.lock
    is_asked_otherwise = files.project.unlocked or files.project.requirements != original.project.requirements
    is_described_otherwise = files.get("pyproject.toml") != original.get("pyproject.toml")
    if lock is None or verified.error or not (is_asked_otherwise or is_described_otherwise):
        return LockUpdate()
    moved = _departures(lock, verified)
    try:
        if lock.path == "uv.lock" and (text := _locked_again(files, lock, moved, verified, environments)):
            return LockUpdate({lock.path: text})
    except NoSolution as error:
        return LockUpdate(refusals=[f"`uv lock` fails on the result: {shorten(str(error), 600)}"])
    # Only what is declared gets locked, and a tool that SAGE added for the tests is not.
    declared = environments.on(verified.python).resolve(dependencies.to_run(), verified.pins).pins
    new = [pin for pin in declared if pin.partition("==")[0] not in lock.versions(verified.python)]
    if not (moved or new or is_described_otherwise):
        return LockUpdate()
    advice = f"SAGE could not update {lock.path}. Before you install from it, run `{_command(lock, moved, files)}`."
    advice += f" What was verified is {', '.join([*moved, *new])}." if moved or new else ""
    # uv and Poetry notice a lock that no longer fits pyproject.toml. Otherwise the old releases arrive unannounced.
    goes_unnoticed = moved and (lock.path == "pylock.toml" or not is_described_otherwise)
    return LockUpdate(refusals=[advice]) if goes_unnoticed else LockUpdate(to_do=[advice])


def _departures(lock: Lock, verified: Environment) -> list[str]:
    locked = lock.versions(verified.python)
    return [
        f"{name}=={version}"
        for name, version in verified.versions.items()
        if name in locked and Version(version) not in map(Version, locked[name])
    ]


def _locked_again(
    files: ProjectFiles, lock: Lock, moved: list[str], verified: Environment, environments: Environments
) -> str | None:
    manifests = {path: files.text(path) for path in files if path.rpartition("/")[2] == "pyproject.toml"}
    # uv would fetch from wherever the project says, and a project does not choose what SAGE connects to.
    if {package.index for package in lock.packages if not package.is_folder} - {PUBLIC_INDEX}:
        return None
    if any(map(_names_a_place, manifests.values())) or environments.has_private(verified.pins):
        return None
    texts = manifests | {lock.path: files.text(lock.path)}
    pins = [*moved, *(pin for pin in verified.pins if pin.partition("==")[0] not in lock.versions(verified.python))]
    # A release may have dropped an older Python that the project supports, which then gets one of its own.
    from_here_on = [f"{pin}; python_version >= '{minor_of(verified.python)}'" for pin in pins]
    for wanted in (pins, from_here_on):
        with suppress(NoSolution):
            text = uv_lock(texts, wanted, environments.on(verified.python))
            if text and _gives(text, verified):
                return text
    uv_lock(texts, [], environments.on(verified.python))  # it raises if the project does not lock at all
    return None


def _names_a_place(pyproject: str) -> bool:
    try:
        settings = table_at(tomllib.loads(pyproject), ("tool", "uv"))
    except tomllib.TOMLDecodeError:
        return False
    return not _NAME_A_PLACE.isdisjoint(settings)


def _gives(text: str, verified: Environment) -> bool:
    try:
        return not _departures(parse_lock("uv.lock", text), verified)
    except InputError:
        return False


def _command(lock: Lock, moved: list[str], files: ProjectFiles) -> str:
    upgrades = [word for pin in moved for word in ("-P", pin)]
    if lock.path == "uv.lock":
        return shlex.join(["uv", "lock", *upgrades])
    if lock.path == "poetry.lock":
        names = [pin.partition("==")[0] for pin in moved]
        return shlex.join(["poetry", "update", "--lock", *names]) if moved else "poetry lock"
    source = "requirements.txt" if "requirements.txt" in files else "pyproject.toml"
    return shlex.join(["uv", "pip", "compile", source, "--universal", "-o", lock.path, *upgrades])
