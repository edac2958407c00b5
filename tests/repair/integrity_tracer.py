"""Runs inside the sandbox: prints the lines of each project in projects.json that never ran, or null if it crashed."""

import io
import json
import os
import runpy
import sys
import tempfile
import urllib.request
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import CodeType


def compiled_lines(code):
    """As in coverage.py, code that the compiler drops has no lines."""
    lines = {line for _, _, line in code.co_lines() if line}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            lines |= compiled_lines(constant)
    return lines


def unexecuted(files):
    os.chdir(tempfile.mkdtemp())
    for path, text in files.items():
        Path(path).write_text(text)
        sys.modules.pop(path.removesuffix(".py"), None)
    ran = {str(Path(path).resolve()): set() for path in files}

    def trace(frame, event, _):
        lines = ran.get(frame.f_code.co_filename)
        if lines is None:
            return None
        if event == "line":
            lines.add(frame.f_lineno)
        return trace

    sys.path.insert(0, str(Path.cwd()))
    sys.settrace(trace)
    try:
        runpy.run_path(str(Path("main.py").resolve()), run_name="__main__")
    except SystemExit as stop:
        if stop.code:
            return None
    except Exception:
        return None
    finally:
        sys.settrace(None)
        sys.path.pop(0)
    sources = {path: compile(text, path, "exec") for path, text in files.items() if path.endswith(".py")}
    return {path: sorted(compiled_lines(code) - ran[str(Path(path).resolve())]) for path, code in sources.items()}


def offline(url):
    raise urllib.error.URLError(url)


if __name__ == "__main__":
    os._exit = sys.exit  # or one sample would end them all
    urllib.request.urlopen = offline
    results = {}
    for name, project in json.loads(Path("projects.json").read_text()).items():
        sys.stdin = io.StringIO()
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            results[name] = unexecuted(project)
    print(json.dumps(results))
