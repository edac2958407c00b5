"""Builds a wheel through the backend's PEP 517 hooks, and unpacks it. Arguments: folder, backend, backend paths."""

from __future__ import annotations

import json
import shutil
import sys
import tempfile
import zipfile
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any


def main() -> None:
    folder, name, paths = Path(sys.argv[1]).resolve(), sys.argv[2], sys.argv[3:]
    sys.path[:1] = [str(Path(path).resolve()) for path in paths]
    module, _, attributes = name.partition(":")
    backend: Any = reduce(getattr, filter(None, attributes.split(".")), import_module(module))
    wanted = backend.get_requires_for_build_wheel() if hasattr(backend, "get_requires_for_build_wheel") else []
    try:
        with tempfile.TemporaryDirectory() as built:
            wheel = Path(built, backend.build_wheel(built))
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(folder)
    finally:
        # Only now, so that the backend does not take it for a part of the project.
        Path(f"{folder}.json").write_text(json.dumps(list(wanted)), encoding="utf-8")
    shutil.rmtree("build", ignore_errors=True)


if __name__ == "__main__":
    main()
