"""Work that a program would otherwise repeat in every execution, because it cannot write to its environment."""

import os
import shutil
from concurrent.futures import wait
from contextlib import suppress
from functools import cache
from importlib.metadata import Distribution
from pathlib import Path

from ..state.errors import UnavailableError
from ..state.options import Isolation
from ..threads import in_background
from .checksums import looks_intact
from .interpreter import Interpreter
from .invocation import Invocation, Limits
from .isolation import run_isolated
from .scratch import remove_tree, scratch_folder
from .workdir import read_plain_file

COMPILED = ".compiled"
"""A marker file in an environment."""

_FONT_LISTS = ".font-lists"
_MATPLOTLIB_CACHE = "home/.cache/matplotlib"
_LONGEST_FONT_LIST = 20 * 2**20
_LIMITS = Limits(seconds=900)
# `compileall -j0` would send every file, whether Python or not, through a queue to its workers.
_COMPILE_ALL_BUT_TESTS = """import compileall, os, re
paths = [f"{folder}/{name}" for folder, _, names in os.walk(".") for name in names if name.endswith(".py")]
paths = sorted((path for path in paths if not re.search("/tests?/[^/]+/|/test_[^/]*$", path)), key=os.path.getsize)
workers = min(os.cpu_count() or 1, 16)
for worker in range(workers):
    if os.fork() == 0:
        for path in paths[worker::workers]:
            compileall.compile_file(path, quiet=2)
        os._exit(0)
for worker in range(workers):
    os.wait()
"""
_LOAD_ALL_BYTECODE = """import marshal, pathlib
for path in pathlib.Path().rglob("__pycache__/*.pyc"):
    marshal.loads(path.read_bytes()[16:])
"""


def site_packages(environment: Path) -> Path:
    for folder in environment.glob("lib/*/site-packages"):
        return folder
    raise UnavailableError(f"The cached environment {environment} was removed while it was in use; try again.")


def precompile(environment: Path, interpreter: Interpreter, isolation: Isolation) -> None:
    """Without bytecode, each import of pandas costs seconds."""
    packages = site_packages(environment)

    def succeeds(*arguments: str) -> bool:
        # With -I -S no installed code runs, which matters because uv hard-links these files to its cache.
        argv = [str(interpreter.path), "-I", "-S", *arguments]
        with scratch_folder() as scratch:
            invocation = Invocation(argv, packages, scratch, [interpreter.prefix], limits=_LIMITS)
            return run_isolated(invocation, isolation).exit_code == 0

    succeeds("-c", _COMPILE_ALL_BUT_TESTS)  # a file that is not valid Python is passed over
    fonts = in_background(lambda: _list_fonts(environment, interpreter, isolation))
    # Python does not notice when a full disk cuts a file of bytecode short, and then fails at every import of it.
    if shutil.disk_usage(packages).free < 2**20 or not succeeds("-c", _LOAD_ALL_BYTECODE):
        wait([fonts])
        remove_tree(environment)
        raise UnavailableError(
            f"Bytecode could not be written whole in {environment.parent}. Make room on that disk, or run `sage clean`."
        )
    fonts.result()


def borrow_bytecode(environment: Path) -> None:
    """For a new environment, from others that have the very same source files."""
    packages = site_packages(environment)
    # A wheel could bring bytecode for another package's files, which must never be lent on.
    for brought in list(packages.rglob("__pycache__")):
        shutil.rmtree(brought, ignore_errors=True)
    may_lend = cache(lambda other: (other / COMPILED).exists() and looks_intact(other))
    for record in packages.glob("*.dist-info"):
        for other in environment.parent.glob(f"*/{record.relative_to(environment).as_posix()}"):
            if may_lend(other.parents[3]):
                _link_bytecode(record, lender=other.parent)
                break


def _link_bytecode(record: Path, lender: Path) -> None:
    packages = record.parent
    tag = f"cpython-{packages.parent.name.removeprefix('python').replace('.', '')}"
    for line in (Distribution.at(record).read_text("RECORD") or "").splitlines():
        source = Path(line.partition(",")[0])
        if source.suffix != ".py" or source.is_absolute() or ".." in source.parts:
            continue
        bytecode = source.parent / "__pycache__" / f"{source.stem}.{tag}.pyc"
        with suppress(OSError):
            if (lender / bytecode).exists() and (lender / source).samefile(packages / source):
                (packages / bytecode).parent.mkdir(exist_ok=True)
                os.link(lender / bytecode, packages / bytecode)


def _list_fonts(environment: Path, interpreter: Interpreter, isolation: Isolation) -> None:
    """matplotlib scans every font when its cache is empty, and each execution has a new home folder."""
    if not (site_packages(environment) / "matplotlib").is_dir():
        return
    with scratch_folder() as scratch:
        argv = [str(environment / "bin/python"), "-I", "-B", "-c", "import matplotlib.font_manager"]
        readable = [environment, interpreter.prefix]
        run_isolated(Invocation(argv, scratch, scratch, readable, env={"PATH": "/usr/bin:/bin"}), isolation)
        (environment / _FONT_LISTS).mkdir(exist_ok=True)
        for path in (scratch / _MATPLOTLIB_CACHE).glob("fontlist-*.json"):
            if path.resolve() == path and (body := read_plain_file(path, _LONGEST_FONT_LIST)):
                (environment / _FONT_LISTS / path.name).write_bytes(body)


def lend_font_lists(environment: Path, scratch: Path) -> None:
    if (environment / _FONT_LISTS).is_dir():
        shutil.copytree(environment / _FONT_LISTS, scratch / _MATPLOTLIB_CACHE)
