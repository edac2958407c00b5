"""The steps of action.yml and of the workflow in docs/, run as a runner would. Nothing here reaches GitHub."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from support import REPOSITORY
from support.repositories import committed, git

pytestmark = pytest.mark.slow

ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_text())
_, USES_SAGE, _, PUSH = yaml.safe_load((REPOSITORY / "docs/dependabot.yml").read_text())["jobs"]["repair"]["steps"]


@pytest.fixture(scope="module")
def runner_temp(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runner")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "uv.lock", "tests")
    shutil.copytree(REPOSITORY, folder / "action-copy", ignore=ignored)
    return folder


def run_step(step, workspace, variables, context):
    own = {
        name: re.sub(r"\$\{\{ (.*?) \}\}", lambda found: context[found[1]], text)
        for name, text in step.get("env", {}).items()
    }
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables | own
    command = ["bash", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(command, cwd=workspace, env=environment, capture_output=True, text=True)


def run_action(runner_temp, workspace, inputs):
    """Gives the last step, the action's outputs and the job's summary."""
    files = {"GITHUB_OUTPUT": str(Path("output").resolve()), "GITHUB_STEP_SUMMARY": str(Path("summary").resolve())}
    variables = files | {"RUNNER_TEMP": str(runner_temp), "GITHUB_ACTION_PATH": str(runner_temp / "action-copy")}
    context = {f"inputs.{name}": inputs.get(name, about["default"]) for name, about in ACTION["inputs"].items()}
    *preparing, last = (run_step(step, workspace, variables, context) for step in ACTION["runs"]["steps"])
    assert [(step.returncode, step.stdout) for step in preparing] == [(0, ""), (0, "")], preparing
    outputs = dict(line.split("=", 1) for line in Path("output").read_text().splitlines())
    assert outputs.keys() == ACTION["outputs"].keys()
    return last, outputs, Path("summary").read_text()


def test_the_workflow_pushes_a_migration_to_a_branch_that_an_update_broke(runner_temp):
    files = {
        "requirements.txt": "numpy==2.2.6\n",
        "stats.py": "import numpy as np\n\n\ndef volume(sides):\n    return int(np.product(sides))\n",
        "test_stats.py": "from stats import volume\n\n\ndef test_volume():\n    assert volume([2, 3, 4]) == 24\n",
    }
    origin = committed("origin", files)
    git(origin, "branch", "dependabot/pip/numpy")
    git(".", "clone", "-q", "origin", "workspace")
    git("workspace", "checkout", "-q", "--detach")
    step, outputs, summary = run_action(runner_temp, "workspace", USES_SAGE["with"])
    assert step.returncode == 0, step.stdout
    assert (outputs["status"], outputs["branch"], outputs["pins"]) == ("verified", "sage/repair", "")
    assert summary.startswith("## SAGE: Tested")
    assert run_step(PUSH, "workspace", {}, {"github.head_ref": "dependabot/pip/numpy"}).returncode == 0
    assert "np.prod(sides)" in git(origin, "show", "dependabot/pip/numpy:stats.py")


def test_a_failing_check_fails_the_step_and_its_output_cannot_command_the_runner(runner_temp):
    workspace = committed("workspace", {"main.py": "print('::error::forged')\nraise SystemExit(4)\n"})
    step, outputs, summary = run_action(runner_temp, workspace, {"args": "--expect-output '$(touch expanded)'"})
    assert (step.returncode, outputs["status"], outputs["assurance"]) == (1, "failed", "none")
    first, *between, last = step.stdout.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"
    assert any("::error::forged" in line for line in between)
    assert summary.startswith("## SAGE: Failed")
    assert (Path(outputs["reports"]) / "junit.xml").exists()
    assert not (workspace / "expanded").exists()


def test_an_audit_compares_with_the_pull_requests_base_and_fills_the_summary(runner_temp, monkeypatch):
    test = "def test_one(): ...\n"
    committed("origin", {"shop.py": "", "test_shop.py": test + "def test_two():\n    assert 2\n"})
    git(".", "clone", "-q", "origin", "workspace")
    Path("workspace/test_shop.py").write_text(test)
    git("workspace", "commit", "-qam", "Tidy")
    monkeypatch.setenv("GITHUB_BASE_REF", "main")
    step, outputs, summary = run_action(runner_temp, "workspace", {"task": "audit", "claim": "--help"})
    assert (step.returncode, outputs["status"], "test_two" in summary) == (1, "failed", True), step.stdout
