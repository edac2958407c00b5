"""Builds a wheel, or only its metadata, through the backend's PEP 517 hooks, and unpacks it.

Arguments: "wheel" or "metadata", folder, backend, backend paths. "archive" leaves the wheel packed, and "requires"
only lists what else the backend needs. SAGE_MEMBER names the folder of a workspace's member to build.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from functools import reduce
from importlib import import_module
from importlib.metadata import distribution
from pathlib import Path
from typing import Any


def main() -> None:
    what, folder, name, paths = sys.argv[1], Path(sys.argv[2]).resolve(), sys.argv[3], sys.argv[4:]
    os.chdir(os.environ.get("SAGE_MEMBER") or ".")
    sys.path[:1] = [str(Path(path).resolve()) for path in paths]
    module, _, attributes = name.partition(":")
    backend: Any = reduce(getattr, filter(None, attributes.split(".")), import_module(module))
    wanted = backend.get_requires_for_build_wheel() if hasattr(backend, "get_requires_for_build_wheel") else []
    try:
        with tempfile.TemporaryDirectory() as built:
            if what == "metadata":
                _require(wanted)
                shutil.copytree(Path(built, backend.prepare_metadata_for_build_wheel(built)), folder)
            elif what == "archive":
                folder.mkdir()
                shutil.copy(Path(built, backend.build_wheel(built)), folder)
            elif what == "wheel":
                with zipfile.ZipFile(Path(built, backend.build_wheel(built))) as archive:
                    archive.extractall(folder)
    finally:
        # Only now, so that the backend does not take it for a part of the project.
        Path(f"{folder}.json").write_text(json.dumps(list(wanted)), encoding="utf-8")
    if what != "requires":
        shutil.rmtree("build", ignore_errors=True)


def _require(requirements: list[str]) -> None:
    """Without a plugin that it asked for, setuptools carries on and makes up a version."""
    for requirement in requirements:
        if ";" not in requirement:
            distribution(re.split(r"[^\w.-]", requirement)[0])


if __name__ == "__main__":
    main()
