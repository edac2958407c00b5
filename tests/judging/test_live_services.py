"""With --allow-network, a service is called as few times as the job allows, and the report says how many."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import contents, write
from support.acceptance import PROGRAM_IS_WRONG, TEST_IS_WRONG
from support.scripted import code, edit, plan, repair

pytestmark = pytest.mark.slow


@pytest.fixture
def service():
    class Tickets(BaseHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

        def do_GET(self):
            server.calls += 1
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"41")

    with ThreadingHTTPServer(("127.0.0.1", 0), Tickets) as server:
        server.calls = 0
        server.fetch = (
            f"import urllib.request\ngot = urllib.request.urlopen('http://127.0.0.1:{server.server_port}').read()\n"
        )
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


SAVE = "open('tickets.txt', 'wb').write(got)\nprint('tickets:', int(got) + 1)\n"


def tracked(folder):
    subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
    return subprocess.check_output(["git", "ls-files", "-o", "--exclude-standard"], cwd=folder, text=True).split()


def test_a_new_program_calls_once_and_what_it_fetched_is_not_source(sage, endpoint, service):
    endpoint.script(planner=plan(artifacts=["tickets.txt"]), coder=code(service.fetch + SAVE))
    ran = sage("run", "Sync the tickets to tickets.txt", "--allow-network", "-o", "out", "--json")
    assert (ran.code, service.calls, ran.json["network_runs"]) == (0, 1, 1)
    assert contents("out")["sample-output/tickets.txt"] == b"41"
    write("out", {"tickets.txt": "from its owner's run"})
    assert "main.py" in tracked("out")
    assert not [path for path in tracked("out") if "tickets" in path]


USAGE = "import sys\nif sys.argv[1:]: sys.exit(print('usage'))\n"
SYNC = "def test_sync(run):\n    assert '42' in run().stdout + run().stdout\n\n"
STAND_IN = """
import http.server, threading

class StandIn(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"6")

def test_sync(run, monkeypatch):
    server = http.server.HTTPServer(("127.0.0.1", 0), StandIn)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("TICKETS", f"http://127.0.0.1:{server.server_port}")
    assert "tickets: 7" in run().stdout
"""


def outcomes(ran):
    return {check["name"].partition("::")[2]: check["outcome"] for check in ran.json["checks"] if "::" in check["name"]}


@pytest.mark.parametrize("flags", [[], ["--command", "python main.py && pytest"], ["--no-isolation"]])
def test_a_models_test_never_has_the_network_and_is_no_evidence_without_it(sage, endpoint, service, flags):
    tests = SYNC + "def test_usage(run):\n    assert 'usage' in run('-h').stdout\n"
    program = code(USAGE + service.fetch + SAVE)
    endpoint.script(planner=plan(), coder=program, tester=code({"tests/test_sync.py": tests}))
    ran = sage("run", "Sync the tickets", "--allow-network", *flags, "-o", "out", "--json")
    assert (ran.code, ran.json["assurance"], service.calls, ran.json["network_runs"]) == (1, "ran", 1, 1)
    assert outcomes(ran) == {"test_sync": "skipped", "test_usage": "skipped" if "--no-isolation" in flags else "passed"}
    assert b"test_sync" not in contents("out").get("tests/test_sync.py", b"")
    assert "stand-in" in endpoint.asked("tester")[0].prompt


def test_a_change_calls_once_before_and_once_after_even_if_the_program_hides_the_refusal(sage, endpoint, service):
    fetch = "".join(f"    {line}\n" for line in service.fetch.splitlines())
    write("p", {"main.py": f"try:\n{fetch}except OSError:\n    got = 0\nprint(int(got))\n"})
    changed = code(contents("p")["main.py"].decode().replace("int(got)", "int(got) + 1"))
    endpoint.script(planner=plan(), tester=code({"tests/test_sync.py": SYNC}), coder=changed)
    ran = sage("change", "p", "Add one", "--allow-network", "--json")
    assert (ran.code, ran.json["assurance"], service.calls, outcomes(ran)) == (1, "ran", 2, {"test_sync": "skipped"})
    assert (len(endpoint.asked("tester")), len(endpoint.asked("feedback"))) == (1, 0)


@pytest.mark.parametrize(("added", "outcome"), [(1, "passed"), (2, "failed")])
def test_a_test_against_its_own_stand_in_counts(sage, endpoint, service, added, outcome):
    fetch = service.fetch.replace("urlopen(", "urlopen(os.getenv('TICKETS') or ")
    program = code(f"import os\n{fetch}print('tickets:', int(got) + {added})\n")
    endpoint.script(
        planner=plan(), coder=program, tester=code({"tests/test_sync.py": STAND_IN}), judge=PROGRAM_IS_WRONG
    )
    ran = sage("run", "Sync the tickets", "--allow-network", "--max-iterations", "1", "-o", "out", "--json")
    assert (outcomes(ran), ran.code) == ({"test_sync": outcome}, added - 1)


def test_a_test_that_the_user_gave_has_the_network(sage, endpoint, service):
    test = "import subprocess\ndef test_mine():\n    assert b'42' in subprocess.check_output(['python', 'main.py'])\n"
    write("given", {"test_mine.py": test})
    endpoint.script(planner=plan(), coder=code(service.fetch + SAVE), tester=code({"tests/test_sync.py": SYNC}))
    ran = sage("run", "Sync the tickets", "--input", "given/test_mine.py", "--allow-network", "-o", "out", "--json")
    assert (ran.code, ran.json["assurance"], service.calls) == (0, "partial", 2)
    assert [gap for gap in ran.json["gaps"] if "never have the network" in gap] == ran.json["gaps"]
    assert outcomes(ran) == {"test_mine": "passed", "test_sync": "skipped"}


@pytest.mark.parametrize(
    ("is_live", "rate", "outcome"), [(True, 3, "skipped"), (False, 3, "passed"), (False, 4, "failed")]
)
def test_a_models_update_of_an_old_test_has_no_network_either(sage, endpoint, service, is_live, rate, outcome):
    old = "from fines import fine\n\ndef test_fine():\n    assert fine(1) == 2\n"
    write("p", {"main.py": "print(1)\n", "fines.py": "def fine(days):\n    return days * 2\n", "test_fines.py": old})
    update = old.replace("== 2", "== 3") + "".join(f"    {line}\n" for line in service.fetch.splitlines() * is_live)
    changed = code({"fines.py": f"def fine(days):\n    return days * {rate}\n"})
    endpoint.script(
        planner=plan("fines.py"), tester=code({"test_fines.py": update}), coder=changed, judge=TEST_IS_WRONG
    )
    ran = sage("change", "p", "The fine is now 3 a day", "--allow-network", "--max-iterations", "1", "--json")
    assert (ran.code, service.calls, outcomes(ran)) == (int(outcome != "passed"), 0, {"test_fine": outcome})
    assert (ran.json["assurance"] == "tested") == (outcome == "passed")


def test_a_repair_calls_once_for_each_attempt(sage, endpoint, service):
    write("p", {"main.py": service.fetch + "print(got + 1)\n"})
    endpoint.script(feedback=repair(edit("got + 1", "int(got) + 1")))
    ran = sage("fix", "p", "--allow-network", "--expect-output", "42", "--json")
    assert (ran.code, service.calls, ran.json["network_runs"]) == (0, 2, 2)
    assert "b'41'" in endpoint.asked("feedback")[0].prompt


@pytest.mark.parametrize("command", ["check", "fix"])
@pytest.mark.parametrize(("wanted", "exit_code"), [("41", 0), ("40", 1)])
def test_a_projects_own_tests_do_not_start_the_program_again(sage, service, command, wanted, exit_code):
    test = f"def test_saved():\n    assert open('tickets.txt').read() == '{wanted}'\n"
    write("p", {"main.py": service.fetch + SAVE, "test_saved.py": test})
    ran = sage(command, "p", "--allow-network", *["--no-model", "--without", "older-releases"] * (command == "fix"))
    assert (ran.code, service.calls) == (exit_code, 1)


def test_a_program_that_hides_its_failure_offline_is_judged_by_its_run_online(sage, endpoint, service):
    fetch = "".join(f"    {line}\n" for line in service.fetch.splitlines())
    write("p", {"main.py": f"try:\n{fetch}except OSError:\n    got = 0\nprint(got + 1)\n"})
    ran = sage("fix", "p", "--allow-network", "--no-model", "--without", "older-releases")
    assert (ran.code, service.calls) == (1, 1)


def test_a_thread_that_crashes_only_online_fails_the_run(sage, service):
    fetch = "".join(f"        {line}\n" for line in service.fetch.splitlines())
    work = f"def work():\n    try:\n{fetch}    except OSError:\n        return\n    got + 1\n"
    write("p", {"main.py": f"import threading\n{work}threading.Thread(target=work).start()\n"})
    assert sage("fix", "p", "--allow-network", "--no-model", "--without", "older-releases").code == 1


def test_a_program_that_needs_no_network_is_delivered_as_usual(sage, endpoint):
    endpoint.script(planner=plan(), coder=code("got = b'41'\n" + SAVE))
    assert sage("run", "Save the tickets", "--allow-network", "-o", "out").code == 0
    assert contents("out")["tickets.txt"] == b"41"
