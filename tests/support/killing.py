"""Killing real SAGE processes at random moments. CI does a handful; tests/speed/kills.py does a hundred."""

import json
import os
import subprocess
import time
from dataclasses import dataclass

from support import contents, spawn
from support.acceptance import TEST_IS_WRONG, suite
from support.scripted import Endpoint, code, edit, plan, repair

FILES = {
    "main.py": "import six\nfrom till import total\n\nprint(total('coffee'))\n"
    "open('total.txt', 'w').write(str(total('cake')))",
    "till.py": "PRICES = {'tea': 3, 'bun': 2}\n\ndef total(item):\n    return PRICES[item] * 2",
}
TESTS = suite(
    "def test_two_teas(run):\n    assert run().stdout == '6\\n'\n",
    "def test_mistaken(run):\n    assert run().stdout == '7\\n'\n",
)


@dataclass(frozen=True)
class Scenario:
    flags: tuple
    calls: int
    files: int


WHOLE_LOOP = Scenario(("--without", "mutants", "--require", "ran"), calls=9, files=9)
WITHOUT_TESTS = Scenario(("--without", "tests"), calls=7, files=6)


@dataclass
class Trial:
    project: dict
    kills: int
    repeated_calls: int
    seconds: float
    """From the run's first line of progress to its end, in its last process."""
    strays: list


def _script(endpoint):
    """Each answer depends only on its request, so that a repeated call gets the same one."""

    def slowly(answer):
        return lambda request: time.sleep(0.1) or answer(request.prompt)

    endpoint.script(
        planner=slowly(lambda prompt: plan(*FILES)),
        tester=slowly(lambda prompt: TESTS),
        judge=slowly(lambda prompt: TEST_IS_WRONG),
        coder=slowly(
            lambda prompt: code({n: text for n, text in FILES.items() if n in prompt.split("Write ")[-1][:8]})
        ),
        feedback=slowly(lambda p: repair(edit("coffee", "tea") if "'coffee'" in p else edit("cake", "bun"))),
    )


def trial(folder, delays, scenario):
    """One run, killed once for each delay in seconds after its process has begun the run, and then left to finish."""
    folder.mkdir()
    with Endpoint() as endpoint:
        _script(endpoint)
        variables = os.environ | {"SAGE_HOME": str(folder / "home"), "OPENAI_BASE_URL": endpoint.url, "SAGE_MODEL": "m"}
        command, kills = ["run", "Price an order", "-o", folder / "work" / "out", *scenario.flags], 0
        for delay in [*delays, None]:
            process = spawn(*command, "--json", env=variables)
            first_line, began = process.stderr.readline(), time.monotonic()
            command = ["resume", first_line.split()[1]] if command[0] == "run" else command
            try:
                stdout, stderr = process.communicate(timeout=delay)
                break
            except subprocess.TimeoutExpired:
                process.kill()
                process.communicate()
                kills += 1
                _check_delivery_is_whole(folder / "work" / "out", scenario)
        result = json.loads(stdout)
        assert (process.returncode, result["status"]) == (0, "verified"), stderr
        assert result["model_calls"] == scenario.calls, stderr
    strays = [path.name for path in (folder / "work").iterdir() if path.name != "out"]
    repeated_calls = len(endpoint.seen) - scenario.calls
    return Trial(contents(folder / "work" / "out"), kills, repeated_calls, time.monotonic() - began, strays)


def _check_delivery_is_whole(folder, scenario):
    assert not folder.exists() or len(contents(folder)) == scenario.files, "a half-written project was left"


def disturbed_trials(folder, rng, kills, scenario=WHOLE_LOOP):
    """Yields trials until `kills` kills have landed, checking each against an undisturbed run."""
    calm = trial(folder / "calm", [], scenario)
    number = 0
    while kills > 0:
        number += 1
        disturbed = trial(folder / f"trial{number}", [rng.uniform(0, calm.seconds) for _ in range(3)], scenario)
        assert (disturbed.project, disturbed.strays) == (calm.project, [])
        calls_at_once = 1 if scenario is WITHOUT_TESTS else 2  # the tester's and the coder's
        assert disturbed.repeated_calls <= disturbed.kills * calls_at_once
        kills -= disturbed.kills
        yield disturbed
