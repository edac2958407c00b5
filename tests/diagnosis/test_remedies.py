"""Failures that only the sandbox causes are reported, with the flag that lifts the restriction."""

import os

import pytest
from support import contents, missing, write
from support.projects import FIX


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
