"""`sage audit --no-model` of a 50-line change to a real package, beside that package's tests."""

import json
import sys
from statistics import median

from support import write
from support.repositories import committed

from sagecode.bench.releases import source_of

from .measuring import SAGE, Lab, show

ROUNDS = 3
TARGET = 4
PACKAGE = ("tomlkit", "0.13.3", "430cf247ee57df2b94ee3fbe588e71d362a941ebb545dec29b53961d61add2a1", "3.11")
CHANGE = {
    "tomlkit/api.py": '''

def flatten(data: Mapping, separator: str = ".") -> dict:
    """Every value that is no table, under its whole path."""
    flat = {}
    for name, item in data.items():
        if isinstance(item, Mapping):
            for path, inner in flatten(item, separator).items():
                flat[name + separator + path] = inner
        else:
            flat[name] = item
    return flat


def unflatten(flat: Mapping, separator: str = ".") -> TOMLDocument:
    """The document that has these values under these paths."""
    root = document()
    for path, item in flat.items():
        *parents, last = path.split(separator)
        place = root
        for name in parents:
            if name not in place:
                place[name] = table()
            place = place[name]
        place[last] = item
    return root
''',
    "tests/test_api.py": """

def test_flatten():
    nested = parse("a = 1\\n[b.c]\\nd = [2]\\n")
    assert tomlkit.api.flatten(nested) == {"a": 1, "b.c.d": [2]}
    assert tomlkit.api.flatten(nested, "/") == {"a": 1, "b/c/d": [2]}


def test_unflatten():
    flat = {"a": 1, "b.c": 2, "b.d": 3}
    assert tomlkit.api.unflatten(flat) == {"a": 1, "b": {"c": 2, "d": 3}}
    assert tomlkit.api.unflatten({"a/b": 1}, "/") == {"a": {"b": 1}}


def test_unflatten_gives_a_document():
    text = dumps(tomlkit.api.unflatten({"a.b": 1}))
    assert text == "[a]\\nb = 1\\n"


def test_flatten_of_nothing():
    assert tomlkit.api.flatten(parse("")) == {}
    assert tomlkit.api.flatten(parse("[a]")) == {}
""",
}
_SECONDS_OF_ITS_TESTS = "import sagecode, sys; print(sagecode.history(sys.argv[1])[-1].attempts[-1].execution.seconds)"


def measure(lab: Lab) -> None:
    """The package runs only in the sandbox, so its tests' time is that of the audit's own run of them."""
    files = source_of(*PACKAGE, lab.folder / "cache")
    folder = write(committed(lab.new_folder(), files), {path: files[path] + CHANGE[path].encode() for path in CHANGE})
    for flags in ((), ("--without", "mutants")):
        rounds = []
        for _ in range(lab.rounds(ROUNDS) + (not flags)):  # the first builds the environments
            home = lab.new_folder()
            auditing = lab.measure(SAGE, "audit", folder, "--no-model", "--json", *flags, SAGE_HOME=home)
            run_id = json.loads(auditing.said.splitlines()[-1])["run_id"]
            testing = lab.measure(sys.executable, "-c", _SECONDS_OF_ITS_TESTS, run_id, SAGE_HOME=home)
            rounds.append((auditing.seconds, float(testing.said)))
        audit, tests = map(median, zip(*rounds[not flags :], strict=True))
        work, figure = f"`sage audit --no-model {' '.join(flags)}`", f"{audit:.1f} s, {audit / tests:.1f} times"
        show(work, figure, f"its tests: {tests:.1f} s", f"{TARGET} times", audit <= TARGET * tests)
