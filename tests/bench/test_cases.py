"""`sage fix --no-model` on broken projects, each model-written after a public bug report.

The expected output is withheld, except where it is the only sign that anything is wrong.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import REPOSITORY, contents, missing

from sagecode.sandbox.interpreter import find_interpreter
from sagecode.sandbox.uv import Uv
from sagecode.state.errors import InputError

CASES = REPOSITORY / "bench/cases"
QUICK = {"circular-import", "jinja2-markup-import", "numpy-trapz", "requirements-utf16-appended", "yaml-undeclared"}
PINNED = {
    "pillow-textsize",
    "pydantic-config-key-ignored",
    "starlette-pin-new-httpx",
    "pandas-chained-fillna",
    "pandas-groupby-apply-key",
    "sklearn-mse-squared",
    "sqlalchemy-engine-execute",
}
DIAGNOSED = {
    "csv-cp1252": 'encoding="cp1252"',
    "input-without-terminal": "EOFError",
    "merge-int-and-str-keys": "'store': int64",
    "scipy-hanning-window": "Invalid window name",
}
if sys.version_info >= (3, 13):  # the releases that these need have no wheel
    DIAGNOSED |= dict.fromkeys(["pillow-textsize", "sqlalchemy-engine-execute"], "an older --python")


def python_for(name):
    if name != "numpy-pin-no-wheel" or sys.version_info >= (3, 12):
        return []
    try:
        return ["--python", find_interpreter(">=3.12,<3.13", Uv(Path(os.environ["SAGE_CACHE"], "uv"))).path]
    except (InputError, subprocess.CalledProcessError):
        return missing("this case is broken only from Python 3.12 on")


def all_cases():
    names = sorted(path.name for path in CASES.iterdir() if path.is_dir())
    return [pytest.param(name, marks=[] if name in QUICK else [pytest.mark.slow]) for name in names]


@pytest.mark.slow
@pytest.mark.parametrize("name", all_cases())
def test_a_case_is_repaired_rightly_or_diagnosed(sage, name):
    case, project = json.loads((CASES / name / "case.json").read_text()), CASES / name / "project"
    expected = [f"--expect-output={line}" for line in case["stdout"]] + [
        f"--expect-file={f}" for f in case["artifacts"]
    ]
    before = contents(project)
    flags = [*python_for(name), *expected * (case["kind"] == "silent")]
    if name == "input-without-terminal":  # its goal is to run unattended, which nothing in the folder says
        flags += ["--kind", "script"]
    ran = sage("fix", project, "--no-model", "-o", "out", "--json", *flags)
    assert contents(project) == before
    if name in DIAGNOSED:
        assert (ran.code, ran.json["stop_reason"]) == (1, "no_repair_found")
        assert DIAGNOSED[name] in ran.err
        return
    assert (ran.code, ran.json["stop_reason"], ran.json["model_calls"]) == (0, "verified", 0), ran.err
    assert any("This is a pin" in warning for warning in ran.json["warnings"]) == (name in PINNED), ran.err
    assert sage("check", "out", *python_for(name), *expected).code == 0
