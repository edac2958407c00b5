"""Imports a library's modules from outside its folder. imports.json, among its reports, says which."""

from __future__ import annotations

import json
import os
import sys
import tempfile
import textwrap
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn

import sage_smoke as smoke

_IMPORTS = "imports"


def _undeclared(module: str) -> str:
    return f"{module} is not installed with it; declare its package under dependencies in pyproject.toml"


def _crash(name: str, detail: str, error: BaseException) -> NoReturn:
    sys.excepthook(type(error), error, error.__traceback__)
    smoke.fail(name, detail)


def _import_all(modules: list[str], optional: list[str]) -> None:
    own = {module.partition(".")[0] for module in modules}
    skipped, flaws = [], {}
    for module in modules:
        try:
            import_module(module)
        except (Exception, SystemExit) as error:
            missing = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
            if module in optional:
                skipped.append(f"{module} ({type(error).__name__}: {textwrap.shorten(str(error), 100)})")
                if _is_its_own_doing(error, own):
                    flaws[module] = f"it cannot import {skipped[-1]}"
            elif missing and missing.partition(".")[0] not in own:
                _crash(_IMPORTS, f"import {module}: {_undeclared(missing)}", error)
            else:
                _crash(_IMPORTS, f"import {module}", error)
        else:
            smoke.transcribe(f">>> import {module}")
    if len(skipped) == len(modules):
        smoke.fail(_IMPORTS, f"none does: {', '.join(skipped[:3])}")
    if skipped:
        some = ", ".join(skipped[:3])
        smoke.remark("gap", f"With no extra installed, {len(skipped)} of its modules did not import: {some}.", flaws)


def _is_its_own_doing(error: BaseException, own: set[str]) -> bool:
    """Any other error may be that of a module for another system, or for an optional package."""
    if isinstance(error, ImportError):
        return (error.name or "").partition(".")[0] in own
    return isinstance(error, (SyntaxError, NameError, FileNotFoundError))


def _load_command(name: str, target: str, optional: list[str], has_extras: bool) -> None:
    module, _, attributes = target.partition("[")[0].partition(":")
    try:
        found = import_module(module.strip())
        for attribute in attributes.strip().split("."):
            found = getattr(found, attribute)
    except (Exception, SystemExit) as error:
        is_absent = isinstance(error, AttributeError) and module.strip() in sys.modules
        may_lack_an_extra = module.strip() in optional or (has_extras and isinstance(error, (ImportError, SystemExit)))
        if may_lack_an_extra and not (is_absent or _is_its_own_doing(error, {module.partition(".")[0]})):
            if "[" not in target:  # which names the extras that it needs
                fault = f"the command {name} does not load ({type(error).__name__}: {str(error)[:100]})"
                smoke.remark("gap", f"Installed from its wheel, {fault}.", {name: fault})
            return
        _crash(f"the command {name} loads", f"pyproject.toml points it at {target}", error)


def main() -> None:
    request = json.loads((smoke.REPORTS / "imports.json").read_bytes())
    del sys.path[0]
    sys.path += [str(Path(folder).resolve()) for folder in request["folders"]]
    os.chdir(tempfile.mkdtemp())
    _import_all(request["modules"], request["optional"])
    for module, place in request["needed"].items():
        if module not in sys.modules and find_spec(module) is None:
            smoke.fail(_IMPORTS, f"{place}: {_undeclared(module)}")
    smoke.passed(_IMPORTS)
    for name, target in request["commands"].items():
        _load_command(name, target, request["optional"], request["has_extras"])


if __name__ == "__main__":
    main()
