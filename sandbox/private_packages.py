"""Telling a private package on an extra index or among links from a copy of the public one.

pip takes the highest version from all such places, and a stranger's package of the same name may be higher.
"""

import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from packaging.utils import canonicalize_name

from ..state.requirements import name_of
from ..state.sources import Source
from ..threads import in_background
from .project_sources import ProjectSources
from .user_indexes import local_path, own_places, public_extra_index
from .uv import Uv, complaint, hashes_in, is_machine_trouble

_USUAL_INDEX_ALONE = {"UV_FIND_LINKS": "", "UV_EXTRA_INDEX_URL": ""}


class _Release(NamedTuple):
    """With no hashes if the place has the name, but no wheel to compare."""

    pin: str
    hashes: frozenset[str] = frozenset()
    python: str = ""

    def stems_from(self, public: "_Release") -> bool:
        """The same file, or another build of that release, as a local version such as `+cpu` declares."""
        is_a_build = "+" in self.pin and bool(public.hashes)
        return is_a_build or not self.hashes.isdisjoint(public.hashes)


@dataclass(frozen=True)
class PrivatePackages:
    uv: Uv
    sources: ProjectSources

    def among(self, names: Collection[str]) -> dict[str, Source]:
        """Those that one of the places has, as a file that the usual index does not have."""
        links = [source for source in self.sources.shared if source.kind == "links" and not source.refusal]
        private: dict[str, Source] = {}
        places = [*links, *own_places()]
        answers = [in_background(partial(self._private_in, place, sorted(names))) for place in places]
        for place, answer in zip(places, answers, strict=True):
            if private.keys() >= set(names):
                break
            for name in answer.result():
                private.setdefault(name, place.model_copy(update={"package": name}))
        return private

    def _private_in(self, place: Source, names: list[str]) -> list[str]:
        address = self.sources.address(place)
        if (folder := local_path(address)) and folder.is_dir():
            entries = [canonicalize_name(entry.name) + "-" for entry in folder.iterdir()]
            names = [name for name in names if any(entry.startswith(f"{name}-") for entry in entries)]
        if place.kind == "links":
            own = self._releases(names, {"UV_FIND_LINKS": address}, "--no-index")
        else:
            variables = _USUAL_INDEX_ALONE | {"UV_INDEX": address, "UV_DEFAULT_INDEX": address}
            own = self._releases(names, variables, "--index-strategy=first-index")
        public: dict[str, _Release] = {}
        public_alone = _USUAL_INDEX_ALONE | ({"UV_DEFAULT_INDEX": url} if (url := public_extra_index()) else {})
        for python in {release.python for release in own.values()}:
            pins = [own[name].pin.partition("+")[0] for name in own if own[name].python == python and own[name].hashes]
            public |= self._releases(pins, public_alone, python=python)
        return [name for name in own if not (name in public and own[name].stems_from(public[name]))]

    def _releases(
        self, wanted: list[str], variables: Mapping[str, str], *flags: str, python: str = ""
    ) -> dict[str, _Release]:
        if not wanted:
            return {}
        arguments = ["pip", "compile", "-", "--no-deps", "--no-build", "--format=pylock.toml", "--no-header"]
        arguments += ["--python", sys.executable]
        arguments += [*flags, f"--python-version={python}"] if python else flags
        arguments += [f"--exclude-newer-package={name_of(text)}=false" for text in wanted]
        result = self.uv.run(arguments, "\n".join(wanted), **variables)
        if is_machine_trouble(result):
            from_cache = self.uv.run([*arguments, "--offline"], "\n".join(wanted), **variables)
            result = result if from_cache.returncode else from_cache
        if result.returncode == 0:
            found = hashes_in(result.stdout)
            return {name_of(pin): _Release(pin, frozenset(hashes), python) for pin, hashes in found.items()}
        result.stderr = self.sources.redacted(result.stderr)
        error = " ".join(complaint(result).split())
        if len(wanted) > 1:
            first, second = wanted[: len(wanted) // 2], wanted[len(wanted) // 2 :]
            found_first = self._releases(first, variables, *flags, python=python)
            return found_first | self._releases(second, variables, *flags, python=python)
        if "not found in the" in error:
            return {}
        if not python and (abi := re.search(r"following Python (?:ABI|implementation) tags?: `cp3(\d+)", error)):
            return self._releases(wanted, variables, *flags, python=f"3.{abi[1]}")
        return {name_of(wanted[0]): _Release(wanted[0])}
