"""Batches and benchmarks on a real Ray cluster, with a real PostgreSQL."""

import json
import re
import threading
from collections import Counter

import pytest
from support import contents, free_port, spawn, wait_for, write
from support.acceptance import suite
from support.ray_cluster import VARIABLES, Cluster
from support.scripted import code, edit, plan, repair

from sagecode.config import Config
from sagecode.store.store import open_store

KEY = "sk-canary-0123456789abcdef"
TASK = 'tier = "easy"\nkind = "silent"\ngoal = "Print the square of 12."\n[checks]\nprints = ["144"]\n'


def number_in(request):
    return int(re.search(r"square of (\d+)", request.prompt)[1])


def acceptance_tests(request):
    return suite(f"def test_square(run):\n    assert run().stdout.split()[-1] == '{number_in(request) ** 2}'\n")


def finished(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return json.loads(out), err


@pytest.mark.slow
def test_a_worker_dies_and_every_result_comes_once(database_url, endpoint, monkeypatch, sage):
    for name, value in (VARIABLES | {"OPENAI_API_KEY": KEY}).items():
        monkeypatch.setenv(name, value)
    held, killed = threading.Event(), threading.Event()

    def feedback(request):
        if number_in(request) == 3 and not held.is_set():
            held.set()
            killed.wait(120)
        return repair(edit("squared", "square"))

    draft = "square = {} ** 2\nprint(open('note.txt').read() if {} else '', squared)"
    endpoint.script(
        planner=plan(),
        tester=acceptance_tests,
        coder=lambda seen: code(draft.format(number_in(seen), "note.txt" in seen.prompt)),
        feedback=feedback,
    )
    write(".", {"goals.txt": "".join(f"Print the square of {n}\n" for n in range(1, 7)), "note.txt": "Result:"})
    write("tasks", {"square/task.toml": TASK})
    with Cluster() as cluster, open_store(Config.load()) as store:
        flags = ["--ray", cluster.address, "--json"]
        switches = ["--without", "rules", "--without", "mutants"]
        batch = spawn("batch", "goals.txt", "--input", "note.txt", *switches, "-o", "out", *flags)
        wait_for(lambda: held.is_set() or batch.poll() is not None)
        assert held.is_set(), batch.communicate()
        victim = store.find(next(row.result.run_id for row in store.listings() if row.title.endswith("3")))
        cluster.kill(cluster.node_of(victim.activity().pid))
        killed.set()
        outcome, said = finished(batch)
        assert [step.state.node for step in victim.steps()].count("planner") == 1
        report, _ = finished(spawn("bench", "run", "--tasks", "tasks", "--arm", "adaptive", "--samples", 2, *flags))

    assert "A worker was lost" in said
    assert [(run["goal"][-1], run["status"], run["model_calls"]) for run in outcome["runs"]] == [
        (str(n), "verified", 5) for n in range(1, 7)
    ]
    assert {run["assurance"] for run in outcome["runs"]} == {"tested"}
    calls = Counter((request.role, number_in(request)) for request in endpoint.seen if number_in(request) != 12)
    assert calls.pop(("feedback", 3)) == 2  # the one that was in flight
    assert (len(calls), set(calls.values())) == (29, {1})
    assert {request.headers["authorization"] for request in endpoint.seen} == {f"Bearer {KEY}"}
    for n, run in enumerate(outcome["runs"], 1):
        project = contents(run["output_dir"])
        assert f"square = {n} ** 2".encode() in project["main.py"] and project["note.txt"] == b"Result:"
    listed = [run["run_id"] for run in sage("runs", "--json").json["runs"] if not run["title"].endswith("12.")]
    assert sorted(listed) == sorted(run["run_id"] for run in outcome["runs"])
    assert (report["trials"], report["missing"], report["arms"][0]["passed"]) == (2, 0, 2)


def test_a_cluster_needs_the_database(endpoint, sage):
    write(".", {"goals.txt": "Print 1"})
    ran = sage("batch", "goals.txt", "--ray", "auto")
    assert ran.code == 2 and "SAGE_DATABASE_URL" in ran.err


@pytest.mark.slow
@pytest.mark.parametrize("dead", [True, False])
def test_an_address_that_leads_nowhere_is_named(database_url, endpoint, dead):
    write(".", {"goals.txt": "Print 1"})
    address = f"127.0.0.1:{free_port()}" if dead else "local"
    process = spawn("batch", "goals.txt", "--ray", address)
    assert address in process.communicate()[1]
    assert process.returncode == (3 if dead else 2)
