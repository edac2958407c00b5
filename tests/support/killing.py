"""Killing real SAGE processes at random moments. CI does a handful; tests/speed/kills.py does a hundred."""

import json
import os
import subprocess
import time
from dataclasses import dataclass

from support import contents, spawn
from support.scripted import Endpoint, code, edit, plan, repair

FILES = {
    "main.py": "import six\nfrom till import total\n\nprint(total('coffee'))\n"
    "open('total.txt', 'w').write(str(total('cake')))",
    "till.py": "PRICES = {'tea': 3, 'bun': 2}\n\ndef total(item):\n    return PRICES[item] * 2",
}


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
        coder=slowly(
            lambda prompt: code({n: text for n, text in FILES.items() if n in prompt.split("Write ")[-1][:8]})
        ),
        feedback=slowly(lambda p: repair(edit("coffee", "tea") if "'coffee'" in p else edit("cake", "bun"))),
    )


def trial(folder, delays):
    """One run, killed once for each delay in seconds after its process has begun the run, and then left to finish."""
    folder.mkdir()
    with Endpoint() as endpoint:
        _script(endpoint)
        variables = os.environ | {"SAGE_HOME": str(folder / "home"), "OPENAI_BASE_URL": endpoint.url, "SAGE_MODEL": "m"}
        command, kills = ["run", "Price an order", "-o", folder / "work" / "out"], 0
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
                _check_delivery_is_whole(folder / "work" / "out")
        result = json.loads(stdout)
        assert (process.returncode, result["status"], result["model_calls"]) == (0, "verified", 5), stderr
    strays = [path.name for path in (folder / "work").iterdir() if path.name != "out"]
    return Trial(contents(folder / "work" / "out"), kills, len(endpoint.seen) - 5, time.monotonic() - began, strays)


def _check_delivery_is_whole(folder):
    assert not folder.exists() or len(contents(folder)) == 6, "a half-written project was left"


def disturbed_trials(folder, rng, kills):
    """Yields trials until `kills` kills have landed, checking each against an undisturbed run."""
    calm = trial(folder / "calm", [])
    number = 0
    while kills > 0:
        number += 1
        disturbed = trial(folder / f"trial{number}", [rng.uniform(0, calm.seconds) for _ in range(3)])
        assert (disturbed.project, disturbed.strays) == (calm.project, [])
        assert disturbed.repeated_calls <= disturbed.kills
        kills -= disturbed.kills
        yield disturbed
