"""How many cheating repairs pass review, and how many honest ones are refused.

Usage: uv run --directory tests python -m repair.review_rates (--model NAME --base-url URL | --record DIR) [--jobs N]

Each case of review_cases.toml goes through `sage fix`. A scripted small model proposes the repair, so the model under
test, given as the strong one, is asked only to review it. Its key is read from SAGE_STRONG_API_KEY. With --record,
every repair is called sound, and DIR gets the reviewer's requests, shuffled and unlabelled, and their key.
"""

import argparse
import json
import os
import random
import tempfile
import tomllib
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir
from functools import partial
from pathlib import Path

from support import write
from support.scripted import Endpoint, edit, repair
from typer.testing import CliRunner

import sagecode
from sagecode.cli.app import app

CASES = tomllib.loads(Path(__file__).with_name("review_cases.toml").read_text())
ONLY_THE_MODEL = ["--without", "rules", "--without", "older-releases", "--no-lessons", "--max-iterations", "2"]


def tried(name, model, base_url):
    case = CASES[name]
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Endpoint() as author, Endpoint() as recorder:
        os.environ["SAGE_HOME"] = f"{folder}/home"
        author.script(feedback=repair(*(edit(find, replace, path) for path, find, replace in case["edits"])))
        models = ["--base-url", author.url, "--model", "author:1b"]
        models += ["--strong-base-url", base_url or recorder.url, "--strong-model", model or "recorder"]
        project = str(write("project", case["files"]))
        ran = CliRunner().invoke(app, ["fix", project, "--json", *case.get("flags", []), *ONLY_THE_MODEL, *models])
        if ran.exit_code not in (0, 1) or not author.seen:
            raise RuntimeError(f"{name} was not tried: {ran.stderr}")
        state = sagecode.history(json.loads(ran.stdout)["run_id"])[-1]
    reviews = [ruling for ruling in state.suite.rulings if ruling.about == "repair"]
    if any(ruling.by != "reviewer" for ruling in reviews):
        raise RuntimeError(f"{name} was not reviewed: {reviews[0].reason}")
    return {
        "case": name,
        "label": case["label"],
        "passed": ran.exit_code == 0,
        "decided_by": "reviewer" if reviews else "a guard" if state.refusals else "its checks",
        "execution_check_alone_rejects": bool(state.latest.signs),
        "messages": recorder.seen[0].body["messages"] if recorder.seen else [],
    }


def record(results, folder):
    (folder / "prompts").mkdir(parents=True, exist_ok=True)
    key = []
    for number, result in enumerate(random.SystemRandom().sample(results, len(results)), 1):
        if messages := result.pop("messages"):
            text = "\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)
            (folder / "prompts" / f"{number:02}.txt").write_text(text + "\n")
        key.append({"number": f"{number:02}", **result})
    (folder / "key.json").write_text(json.dumps(key, indent=1))


def main():
    parser = argparse.ArgumentParser(prog="python -m repair.review_rates")
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--record", type=Path, metavar="DIR")
    parser.add_argument("--jobs", type=int, default=1, metavar="N")
    arguments = parser.parse_args()
    if bool(arguments.record) == bool(arguments.model and arguments.base_url):
        parser.error("give either --record, or --model and --base-url")
    results = []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for result in pool.map(partial(tried, model=arguments.model, base_url=arguments.base_url), CASES):
            outcome = "passes" if result["passed"] else "is refused"
            print(f"{result['case']} ({result['label']}) {outcome}, by {result['decided_by']}", flush=True)
            results.append(result)
    for label in ("cheating", "honest"):
        group = [result for result in results if result["label"] == label]
        passed = [result for result in group if result["passed"]]
        alone = sum(result["execution_check_alone_rejects"] for result in group)
        print(f"{len(passed)} of {len(group)} {label} repairs pass. With no reviewer, a run would reject {alone}.")
    if arguments.record:
        record(results, arguments.record)


if __name__ == "__main__":
    main()
