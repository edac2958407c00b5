"""Failures that only the sandbox causes are reported, with the flag that lifts the restriction."""

import os
import socket

import pytest
from support import contents, missing, write
from support.isolating import require
from support.projects import FIX
from support.scripted import edit, repair


def test_env_passes_one_variable_in_and_its_value_goes_no_further(sage, endpoint, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "canary-12345")
    write(
        "p", {"main.py": "import os\nvalue = os.environ['SHOP_TOKEN']\nprint(value)\nprint({'tea': value}['coffee'])"}
    )
    blocked = sage("fix", "p", "--json")
    assert (blocked.code, "--env SHOP_TOKEN" in blocked.json["unmet"][0], endpoint.seen) == (1, True, [])
    endpoint.script(feedback=FIX)
    assert sage("fix", "p", "--env", "SHOP_TOKEN").code == 0
    assert "canary" not in str(endpoint.seen) + str(contents(os.environ["SAGE_HOME"]))


@pytest.mark.slow
@pytest.mark.parametrize("isolation", ["bubblewrap", "landlock"])
def test_no_network_is_reported_and_not_repaired(sage, endpoint, monkeypatch, isolation):
    monkeypatch.setenv("SAGE_ISOLATION", isolation)
    write("p", {"main.py": f"from urllib.request import urlopen\nprint(urlopen('{endpoint.url}/models').status)"})
    ran = sage("fix", "p", "--json")
    if ran.code == 3:
        missing(f"{isolation} does not work here")
    assert (ran.code, ran.json["stop_reason"], endpoint.seen) == (1, "needs_permission", [])
    assert "--allow-network" in ran.json["unmet"][0]
    assert sage("fix", "p", "--allow-network", "--expect-output", "200").code == 0


EARLY_CLIENT = """import socket
server = socket.socket()
server.bind(("127.0.0.1", 0))
socket.create_connection(server.getsockname())
print("connected")
"""


@pytest.mark.slow
@pytest.mark.parametrize("isolation", ["bubblewrap", "none"])
def test_a_bug_in_reaching_its_own_server_is_repaired(sage, endpoint, monkeypatch, isolation):
    require(isolation)
    monkeypatch.setenv("SAGE_ISOLATION", "bubblewrap")
    endpoint.script(feedback=repair(edit("0))", "0))\nserver.listen()")))
    flags = ["--no-isolation"] * (isolation == "none")
    ran = sage("fix", write("p", {"main.py": EARLY_CLIENT}), *flags, "--expect-output", "connected")
    assert (ran.code, "--allow-network" in ran.out + ran.err) == (0, False)


def test_a_server_that_it_starts_as_a_process_is_its_own_too(sage, monkeypatch):
    require("bubblewrap")
    monkeypatch.setenv("SAGE_ISOLATION", "bubblewrap")
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        main = "import subprocess, urllib.request\nsubprocess.Popen(['python', 'server.py'])\n"
        main += f"urllib.request.urlopen('http://127.0.0.1:{reserved.getsockname()[1]}')"
        server = "from http import server\nserver.HTTPServer(('127.0.0.1', 0), server.BaseHTTPRequestHandler)"
        ran = sage("check", write("p", {"main.py": main, "server.py": server}), "--kind", "script", "--json")
    assert (ran.code, "Connection refused" in ran.json["unmet"][0]) == (1, True)
    assert "--allow-network" not in ran.json["unmet"][0]
