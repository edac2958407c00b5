"""Every job through the command line, the Python API and MCP, on a project and on one ten times its size."""

import json
import os
import sys
import time
from dataclasses import dataclass, field
from statistics import median
from unittest.mock import patch

from support import write
from support.acceptance import mutants, suite
from support.agent import serving
from support.repositories import committed
from support.scripted import code, edit, plan, repair

from .measuring import SAGE, Lab

ROUNDS = 3
SIZES = (10, 100)
"""Modules, each with ten functions and ten tests. A new project has a fifth as many clauses."""
_CALL = (
    "import json, sys, sagecode; job, words, options = json.loads(sys.argv[1]); "
    "assert getattr(sagecode, job)(*words, options=sagecode.Options(**options)).status == 'verified'"
)
_DAILY = "days * 1 + 0"


@dataclass
class Work:
    job: str
    words: dict[str, str]
    """Its arguments, in order and under MCP's names."""
    answers: dict = field(default_factory=dict)
    use_model: bool = True


def _project(size: int) -> dict[str, str]:
    files = {"requirements.txt": "six==1.15.0\n", "shop/__init__.py": "import six\n", "conftest.py": ""}
    for zone in range(1, size + 1):
        files[f"shop/zone{zone}.py"] = "\n\n".join(
            f"def fee{extra}(days):\n    return days * {zone} + {extra}\n" for extra in range(10)
        )
        files[f"tests/test_zone{zone}.py"] = f"from shop import zone{zone}\n\n\n" + "\n\n".join(
            f"def test_fee{extra}():\n    assert zone{zone}.fee{extra}(2) == {2 * zone + extra}\n"
            for extra in range(10)
        )
    return files | {"main.py": "from shop.zone2 import fee1\n\nprint(fee1(3))\n"}


def _building(size: int) -> Work:
    rates = list(enumerate(range(2, 2 + size // 5), 1))
    clauses = [f"Zone {rate} costs {rate} a day" for _, rate in rates]
    table = "".join(f"    {rate}: {rate},\n" for _, rate in rates)
    program = f"import sys\nrates = {{\n{table}}}\nprint(rates[int(sys.argv[1]) if sys.argv[1:] else 2])"
    tests = [
        f'def test_{rate}(run):\n    """Clause {number}"""\n    assert run({rate}).stdout == "{rate}\\n"\n'
        for number, rate in rates
    ]
    faults = [(number, f" {rate}: {rate},", f" {rate}: 0,") for number, rate in rates]
    answers = {"planner": plan() | {"clauses": clauses}, "coder": code(program), "tester": suite(*tests)}
    return Work("run", {"goal": ". ".join(clauses)}, answers | {"mutator": mutants(*faults)})


def _works(lab: Lab, size: int) -> list[Work]:
    files, path = _project(size), "shop/zone1.py"
    healthy = str(write(lab.new_folder(), files))
    broken = str(write(lab.new_folder(), files | {path: files[path].replace(_DAILY, "days + ''")}))
    capped = {path: files[path].replace(_DAILY, f"min({_DAILY}, 9)")}
    test = "from shop.zone1 import fee0\n\n\ndef test_cap():\n    assert (fee0(8), fee0(30)) == (8, 9)\n"
    changed = str(write(committed(lab.new_folder(), files), capped | {"tests/test_cap.py": test}))
    changing = {
        "planner": plan(path),
        "tester": suite(test, path="tests/test_cap.py"),
        "coder": code(capped),
        "mutator": mutants((1, ", 9)", ", 10)"), path=path),
    }
    return [
        Work("check", {"path": healthy}),
        Work("fix", {"path": broken}, {"feedback": repair(edit("days + ''", _DAILY, path))}),
        Work("change", {"path": healthy, "request": "Cap zone 1's first fee at 9"}, changing),
        Work("upgrade", {"path": healthy}, use_model=False),
        Work("audit", {"path": changed}, use_model=False),
        _building(size),
    ]


def _by_command(lab: Lab, work: Work) -> float:
    return lab.measure(SAGE, work.job, *work.words.values(), *([] if work.use_model else ["--no-model"])).seconds


def _by_api(lab: Lab, work: Work) -> float:
    call = json.dumps([work.job, list(work.words.values()), {"use_model": work.use_model}])
    return lab.measure(sys.executable, "-c", _CALL, call).seconds


def _by_mcp(agent, work: Work) -> float:
    began = time.perf_counter()
    report = agent.call(work.job, **work.words, **({} if work.use_model else {"use_model": False}))
    if report["status"] != "verified":
        raise SystemExit(f"{work.job} was not verified:\n{report}")
    return time.perf_counter() - began


def measure(lab: Lab) -> None:
    """A call of MCP finds the server running, and the others start their process."""
    with (
        patch.dict(os.environ, lab.variables(), clear=True),
        serving("--root", lab.folder, command=[str(SAGE)]) as agent,
    ):
        for size in SIZES:
            for work in _works(lab, size):
                lab.endpoint.script(**work.answers)
                _by_mcp(agent, work)  # which builds the environments
                rounds = [
                    (_by_command(lab, work), _by_api(lab, work), _by_mcp(agent, work))
                    for _ in range(lab.rounds(ROUNDS))
                ]
                command, api, mcp = map(median, zip(*rounds, strict=True))
                print(f"| `{work.job}`, size {size} | {command:.1f} s | API: {api:.1f} s; MCP: {mcp:.1f} s | | |")
