"""An IPython kernel whose frames name the notebook and the line of its view, and whose crashes reach the probe."""

from __future__ import annotations

import json
import linecache
import subprocess
import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import sage_smoke as smoke

_FOLDER = Path(sys.argv.pop(1))
"""Shared with sage_notebook.py."""
_NOTEBOOK = json.loads((_FOLDER / "view.json").read_bytes())
_PATH: str = _NOTEBOOK["path"]
_LINES = [f"{line}\n" for line in _NOTEBOOK["view"].split("\n")]
_INSTALLERS = ("pip", "pip3", "conda", "mamba", "micromamba", "uv")


def _current_cell() -> Any:
    return json.loads((_FOLDER / "cell.json").read_bytes())


def _lines_before(code: str) -> int:
    """IPython drops a cell's leading blank lines, and a cell magic compiles its body alone."""
    cell = _current_cell()
    lines, opening = cell["source"].split("\n"), code.split("\n")[0].strip()
    filled = [number for number, line in enumerate(lines) if line.strip()]
    matching = [number for number in filled if opening in lines[number]]
    return int(cell["start"]) - 1 + (matching or filled)[0]


def _compiler() -> Any:
    base: Any = import_module("IPython.core.compilerop").CachingCompiler

    class ViewCompiler(base):  # type: ignore[misc]
        def cache(self, *arguments: Any, **keywords: Any) -> str:
            linecache.cache[_PATH] = (len(_NOTEBOOK["view"]), None, _LINES, _PATH)
            return _PATH

        def ast_parse(self, source: str, filename: str = "", symbol: str = "exec") -> Any:
            return super().ast_parse("\n" * _lines_before(source) + source, _PATH, symbol)

        def __call__(self, source: Any, filename: str, *arguments: Any, **keywords: Any) -> Any:
            name = _PATH if filename in ("<timed exec>", "<timed eval>") else filename
            return super().__call__(source, name, *arguments, **keywords)

    return ViewCompiler()


def _report(result: Any) -> None:
    """Also called for the body of %%capture, whose failure Jupyter would hide."""
    error = result and (result.error_before_exec or result.error_in_exec)
    if error is None or _current_cell()["may_raise"] or (_FOLDER / "traceback").exists():
        return
    trace = error.__traceback__
    while trace and trace.tb_frame.f_code.co_filename != _PATH:
        trace = trace.tb_next
    if isinstance(error, SyntaxError) and error.filename == _PATH:
        error.text = linecache.getline(_PATH, error.lineno or 0)  # Python took that line of the JSON
    summary = traceback.format_exception_only(type(error), error)[-1]
    (_FOLDER / "exception").write_text(summary, "utf-8", "replace")
    (_FOLDER / "traceback").write_text(
        "".join(traceback.format_exception(type(error), error, trace)), "utf-8", "replace"
    )
    if "sage_probe" in sys.modules:
        sys.modules["sage_probe"].record_crash(error)


def _skip_installs(shell: Any) -> None:
    """The environment is read-only, and is built from the project's requirements and imports."""

    def skip(line: str) -> None:
        smoke.warn(f"A cell's installer was not run ({line.strip()[:100]}); list its packages in requirements.txt.")

    def run_unless_installing(command: str) -> None:
        words = command.split()
        if "install" in words and any(word in _INSTALLERS for word in words):
            skip(command)
            return
        # IPython's own way needs a terminal, which not every sandbox has.
        expanded = shell.var_expand(command, depth=1)
        done = subprocess.run(expanded, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        sys.stdout.write(done.stdout.decode("utf-8", "replace"))
        shell.user_ns["_exit_code"] = done.returncode

    shell.system = run_unless_installing
    for name in _INSTALLERS:
        shell.register_magic_function(skip, "line", name)


def _main() -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the probe would take the kernel's for the project's
        app = import_module("ipykernel.kernelapp").IPKernelApp.instance()
    app.initialize([*sys.argv[1:], "--HistoryManager.hist_file=:memory:", "--InteractiveShell.xmode=Plain"])
    app.shell.compile = _compiler()
    app.shell.events.register("post_run_cell", _report)
    _skip_installs(app.shell)
    app.start()


if __name__ == "__main__":
    _main()
