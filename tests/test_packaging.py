"""SAGE as people install and call it."""

import graphlib
import json
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import grimp
import pytest
from support import REPOSITORY, contents, write
from support.agent import serving
from support.repositories import committed
from support.scripted import code, plan
from uv import find_uv_bin

NOT_SHIPPED = ("tests/", "docs/", ".")


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """A repository of the working tree's files, so that a build leaves nothing in the real one."""
    folder = tmp_path_factory.mktemp("clone")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "uv.lock", "tests")
    shutil.copytree(REPOSITORY, folder, ignore=ignored, dirs_exist_ok=True)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Test"]):
        subprocess.run(["git", *command], cwd=folder, check=True)
    return folder


@pytest.fixture(scope="module")
def wheel(clone, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([find_uv_bin(), "build", "-q", "--wheel", "-o", folder, clone], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_lacks_no_source_file(clone, wheel):
    tracked = subprocess.check_output(["git", "ls-files"], cwd=clone, text=True).splitlines()
    packages = {name.partition("/")[0] for name in tracked if name.endswith("/__init__.py")}
    sources = {name for name in tracked if name.partition("/")[0] in packages or re.fullmatch(r"\w+\.py", name)}
    shipped = {name.removeprefix("sagecode/") for name in zipfile.ZipFile(wheel).namelist()}
    assert "llm/prompts/coder.txt" in sources
    assert sources - shipped == set()
    assert not any(name.startswith(NOT_SHIPPED) for name in shipped)


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.slow
def test_it_runs_when_installed_outside_the_checkout(clone, wheel, source, endpoint, tmp_path):
    subprocess.run([find_uv_bin(), "venv", "-q", "--python", sys.executable, tmp_path], check=True)
    target = wheel if source == "wheel" else f"git+{clone.as_uri()}"
    subprocess.run([find_uv_bin(), "pip", "install", "-q", "--python", tmp_path, target], check=True)
    endpoint.script(planner=plan(), coder=code("import six\nprint(6 * 7)"))
    subprocess.run([tmp_path / "bin/sage", "run", "Go", "-o", "out", "--expect-output", "42"], check=True)
    assert contents("out")["requirements.txt"].startswith(b"six==")
    with serving(command=[str(tmp_path / "bin/sage")]) as agent:
        assert agent.call("check", path="out")["assurance"] == "tested"
    if source == "wheel":
        _an_agent_is_sent_back_and_then_released(tmp_path / "bin/sage")


def _an_agent_is_sent_back_and_then_released(sage):
    test = "from fines import fine\n\ndef test_fine():\n    assert fine(4) == 8\n"
    folder = committed("p", {"fines.py": "def fine(days):\n    return days * 2\n", "test_fines.py": test})

    def stop(is_sent_back):
        event = json.dumps({"session_id": "a", "cwd": str(folder.absolute()), "stop_hook_active": is_sent_back})
        command = [sage, "audit", "--hook", "--no-model"]
        return subprocess.run(command, input=event, capture_output=True, text=True, check=True).stdout

    write(folder, {"fines.py": "def fine(days):\n    return days + 2\n", "test_fines.py": test.replace("== 8", "> 0")})
    answer = json.loads(stop(False))
    assert (answer["decision"], "fine(4) == 8" in answer["reason"]) == ("block", True)
    with serving(command=[str(sage)]) as agent:
        assert agent.call("audit", path="p", use_model=False)["findings"][0]["where"] == "test_fines.py:3"
    write(folder, {"fines.py": "def fine(days):\n    return days + days\n", "test_fines.py": test})
    assert stop(True) == ""
    assert subprocess.run([sage, "audit", "--hook", "--typo"], capture_output=True).returncode == 1


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [
        ("--help", "langgraph|langchain|pydantic"),
        ("mcp", "langgraph|langchain|sagecode.runs"),
        ("runs", "langgraph|langchain"),
        ("check works", "langgraph|langchain|httpx|sagecode.llm.local.server|libcst|yaml"),
        ("fix for-a-rule", "langchain_openai|libcst.matchers"),
    ],
)
def test_a_command_loads_only_what_it_needs(endpoint, command, unneeded):
    write(".", {"works/main.py": "print(1)", "for-a-rule/main.py": "print(math.pi)"})
    arguments = [sys.executable, "-X", "importtime", "-m", "sagecode.cli", *command.split()]
    ran = subprocess.run(arguments, input="", capture_output=True, text=True)
    assert (ran.returncode, " typer" in ran.stderr) == (0, True)
    assert not re.search(rf"\| +({unneeded}|openai|streamlit|numpy)", ran.stderr)


def test_no_modules_import_each_other_in_a_circle():
    graph = grimp.build_graph("sagecode", cache_dir=None, exclude_type_checking_imports=True)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "sagecode.graph.routes" in imports["sagecode.graph.build"]
    graphlib.TopologicalSorter(imports).prepare()  # raises CycleError, which names the circle


@pytest.mark.slow
def test_the_python_api_examples_run(endpoint):
    endpoint.script(planner=plan(), coder=code("print('Total:', sum(range(101)))"))
    examples = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/python-api.md").read_text(), re.DOTALL)
    namespace = {}
    for example in examples:
        exec(example, namespace)
    assert len(examples) == 6
    assert Path("total/main.py").exists()


def test_the_docs_diagram_is_the_one_that_the_graph_draws():
    from sagecode.graph.build import graph

    drawn = graph.get_graph().draw_mermaid(with_styles=False)
    assert f"```mermaid\n{drawn}```" in (REPOSITORY / "docs/loop.md").read_text()
