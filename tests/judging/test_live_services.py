"""With --allow-network, a service is called as few times as the job allows, and the report says how many."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import contents, write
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


def test_only_the_tests_that_need_the_network_get_it_and_their_runs_are_counted(sage, endpoint, service):
    program = "import sys\nif sys.argv[1:]: sys.exit(print('usage'))\n" + service.fetch + SAVE
    tests = "def test_sync(run):\n    assert '42' in run().stdout + run().stdout\n\n"
    tests += "def test_usage(run):\n    assert 'usage' in run('-h').stdout\n"
    endpoint.script(planner=plan(), coder=code(program), tester=code({"tests/test_sync.py": tests}))
    ran = sage("run", "Sync the tickets", "--allow-network", "-o", "out", "--json")
    assert (ran.code, ran.json["assurance"], service.calls, ran.json["network_runs"]) == (0, "tested", 3, 3)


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
