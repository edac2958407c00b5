"""Every Python process imports this first, through the environment's .pth file, while SAGE_HOOKS is set."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # importing typing would slow every start
if TYPE_CHECKING:
    from types import ModuleType, TracebackType
    from typing import Any


class _Watcher:
    """Installs one of SAGE's hooks in a module, if the program imports that."""

    def __init__(self, module: str, hook: str) -> None:
        self.module, self.hook = module, hook

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self.module:
            return None
        from importlib.machinery import PathFinder

        spec: Any = PathFinder.find_spec(name, path)
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_and_record(module: ModuleType) -> None:
            execute(module)
            __import__(self.hook).install()

        spec.loader.exec_module = execute_and_record
        return spec


def _add_pytest_plugin(name: str) -> None:
    plugins = [plugin for plugin in os.environ.get("PYTEST_PLUGINS", "").split(",") if plugin]
    if name not in plugins:
        os.environ["PYTEST_PLUGINS"] = ",".join([*plugins, name])


def _record_a_crashed_test_script() -> None:
    """`python test_shop.py` may crash before it gets as far as its runner."""
    trace = getattr(sys, "last_traceback", None)
    if trace and trace.tb_frame.f_globals.get("__name__") == "__main__":
        name = trace.tb_frame.f_code.co_filename.rpartition("/")[2]
        if name.startswith("test_") or name.endswith("_test.py"):
            __import__("sage_records").record_runner(1)


def _examine_a_crash(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    sys.__excepthook__(kind, error, trace)
    __import__("sage_probe").record_crash(error)


def _start() -> None:
    records = __import__("sage_records")  # it reads its variables before the program can change them
    if "SAGE_COUNT_STARTS" in os.environ:
        starts = os.open(f"{records.REPORTS}/starts", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        os.write(starts, b".")
        os.close(starts)
    if "SAGE_EXAMINE_CRASH" in os.environ or "SAGE_PROBE" in os.environ:
        sys.excepthook = _examine_a_crash
    if "SAGE_INSTALLED" in os.environ and os.environ["SAGE_INSTALLED"] not in sys.path:
        sys.path.append(os.environ["SAGE_INSTALLED"])  # the command has set its own PYTHONPATH
    if "SAGE_PROBE" in os.environ:
        __import__("sage_probe").install()
    if os.environ.pop("SAGE_RECORD_DEATH", ""):  # a process that this one starts is its own affair
        __import__("sage_deaths").install()
    if "SAGE_RECORD_TESTS" in os.environ:
        _add_pytest_plugin("sage_pytest")
        __import__("atexit").register(_record_a_crashed_test_script)
        if "unittest" in sys.modules:
            __import__("sage_unittest").install()
        else:
            sys.meta_path.insert(0, _Watcher("unittest", "sage_unittest"))
    if "SAGE_WATCH_CHARTS" in os.environ:
        sys.meta_path.insert(0, _Watcher("matplotlib.backend_bases", "sage_charts"))
    if "SAGE_COVERAGE" in os.environ:
        __import__("sage_coverage").install(os.environ["SAGE_COVERAGE"])


if __name__ == "sage_startup":
    _start()
