"""One repair of a TypeError in a three-file project, by SAGE and by aider."""

import json
import sys
from pathlib import Path
from statistics import median

from support import write
from support.scripted import edit, repair
from uv import find_uv_bin

from .measuring import SAGE, Lab, show

AIDER = "aider-chat==0.86.2"
ROUNDS = 5
TARGET = 0.45
WRONG, RIGHT = "str(unit_price) * count", "unit_price * count"
PROJECT = {
    "data.py": 'ORDERS = [("tea", 3.5, 2), ("bun", 2.25, 4), ("jam", 4.0, 1)]\n',
    "pricing.py": f"TAX = 0.2\n\n\ndef line_total(unit_price, count):\n    return round({WRONG} * (1 + TAX), 2)\n",
    "main.py": "from data import ORDERS\nfrom pricing import line_total\n\nfor name, price, count in ORDERS:\n"
    '    print(f"{name}: {line_total(price, count):.2f}")\n',
}
_FLAGS = (
    "--model openai/scripted --no-analytics --no-check-update --no-show-release-notes --no-show-model-warnings "
    "--yes-always --no-pretty --no-git --edit-format diff --auto-test"
)


def _install_aider(lab: Lab) -> Path:
    venv = lab.folder / "aider"
    lab.measure(find_uv_bin(), "venv", "--python", sys.executable, venv)
    lab.measure(find_uv_bin(), "pip", "install", "--python", venv, "--compile-bytecode", AIDER)
    limits = {"max_input_tokens": 128_000, "max_output_tokens": 4096, "litellm_provider": "openai", "mode": "chat"}
    prices = {"input_cost_per_token": 0, "output_cost_per_token": 0}
    (venv / "model.json").write_text(json.dumps({"openai/scripted": limits | prices}))
    return venv


def _by_aider(lab: Lab, project: Path, venv: Path) -> float:
    command = [venv / "bin/aider", *_FLAGS.split(), "--model-metadata-file", venv / "model.json"]
    command += ["--test-cmd", f"{venv}/bin/python main.py", "--message", f"/test {venv}/bin/python main.py", *PROJECT]
    variables = {"LITELLM_LOCAL_MODEL_COST_MAP": True, "OPENAI_API_BASE": lab.endpoint.url, "OPENAI_API_KEY": "x"}
    return lab.measure(*command, cwd=project, HOME=venv, **variables).seconds


def measure(lab: Lab) -> None:
    venv, line = _install_aider(lab), PROJECT["pricing.py"].splitlines()[-1]
    block = (
        f"pricing.py\n```python\n<<<<<<< SEARCH\n{line}\n=======\n{line.replace(WRONG, RIGHT)}\n>>>>>>> REPLACE\n```"
    )
    lab.endpoint.script(feedback=repair(edit(WRONG, RIGHT, "pricing.py")))
    lab.endpoint.answers[None] = [block]  # aider's requests name no role
    tools = {
        "sage": lambda project: lab.measure(SAGE, "fix", project, "--apply").seconds,
        "aider": lambda project: _by_aider(lab, project, venv),
    }
    seconds: dict[str, list[float]] = {name: [] for name in tools}
    prompts = {}
    for name in [*tools] * (lab.rounds(ROUNDS) + 1):
        project = write(lab.new_folder(), PROJECT)
        lab.endpoint.seen.clear()
        seconds[name].append(tools[name](project))
        prompts[name] = [len(request.prompt) for request in lab.endpoint.seen]
        if RIGHT not in (project / "pricing.py").read_text():
            raise SystemExit(f"{name} did not repair the project.")
    ours, theirs = (median(seconds[name][1:]) for name in tools)
    show(
        "One repair, whole process",
        f"{ours:.2f} s, {ours / theirs:.2f} times",
        f"aider: {theirs:.2f} s",
        f"{TARGET} times",
        ours <= TARGET * theirs,
    )
    said = {name: f"{sum(sizes):,} in {len(sizes)} call{'s' * (len(sizes) != 1)}" for name, sizes in prompts.items()}
    met = len(prompts["sage"]) == 2 and max(prompts["sage"]) <= 4000
    show(
        "Its prompt characters",
        said["sage"],
        f"aider: {said['aider']}",
        "4,000 each for the repair and its review",
        met,
    )
