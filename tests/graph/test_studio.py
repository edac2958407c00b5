"""A whole repair through the Studio server's HTTP API."""

import json
import os
import subprocess
import sys
import urllib.request
from contextlib import suppress
from pathlib import Path
from urllib.error import HTTPError

import psutil
import pytest
from support import REPOSITORY, SAGE, as_another_user, contents, free_port, wait_for, write
from support.acceptance import mutants, suite
from support.scripted import Endpoint, code, edit, plan, repair

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    def __init__(self, command, log, **options):
        port = free_port()
        self.url, self.log = f"http://127.0.0.1:{port}", log
        quiet = {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "true", "LANGSMITH_TRACING": "false"}
        with log.open("w") as file:
            command = [*command, "--port", str(port), "--no-browser"]
            self.process = psutil.Popen(
                command, stdout=file, stderr=subprocess.STDOUT, env=os.environ | quiet, **options
            )

    def __enter__(self):
        try:
            wait_for(self._is_up)
        except BaseException:
            self.__exit__()
            raise
        return self

    def _is_up(self):
        assert self.process.poll() is None, self.log.read_text()
        with suppress(OSError):
            return self.call("/ok")

    def __exit__(self, *error):
        for process in [*self.process.children(recursive=True), self.process]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def open(self, path, body=None, **headers):
        data = None if body is None else json.dumps(body).encode()
        return OPENER.open(
            urllib.request.Request(self.url + path, data, {"Content-Type": "application/json", **headers})
        )

    def call(self, path, body=None):
        with self.open(path, body) as response:
            return json.load(response)


@pytest.fixture
def needs_one_repair(endpoint):
    draft = "import os\nprices = {'tea': 3}\nprint(os.path.exists(os.environ.get('HOME', '')), prices['coffee'])"
    tests = suite("def test_price(run):\n    assert run().stdout.split()[-1] == '3'\n")
    endpoint.script(planner=plan(), tester=tests, coder=code(draft), feedback=repair(edit("coffee", "tea")))
    endpoint.script(mutator=mutants((1, "'tea': 3", "'tea': 4")))


@pytest.mark.slow
def test_sage_studio_repairs_a_project_and_no_request_chooses_the_host_side(needs_one_repair, endpoint, tmp_path):
    with Server([*SAGE, "studio"], tmp_path / "log") as server, Endpoint() as other:
        assistant = server.call("/assistants/search", {})[0]["assistant_id"]
        form = server.call(f"/assistants/{assistant}/schemas")["input_schema"]
        assert (form["required"], list(form["properties"])) == (["goal"], ["goal", "options"])
        assert all("description" in field for field in form["$defs"]["Options"]["properties"].values())
        edges = {(edge["source"], edge["target"]) for edge in server.call(f"/assistants/{assistant}/graph")["edges"]}
        assert {
            ("planner", "tester"),
            ("validator", "judge"),
            ("validator", "analyser"),
            ("validator", "confirm"),
            ("feedback", "coder"),
            ("confirm", "analyser"),
        } <= edges

        wishes = {"base_url": other.url, "output_dir": str(tmp_path / "chosen"), "isolation": "none"}
        thread = f"/threads/{server.call('/threads', {})['thread_id']}"
        for goal in ("Price a tea", "Price it again"):
            request = {"assistant_id": "sage", "input": {"goal": goal, **wishes}, "context": wishes}
            result = server.call(f"{thread}/runs/wait", request)
            assert (result["status"], result["iterations"], result["usage"]["model_calls"]) == ("verified", 2, 6)
            assert result["assurance"] == "tested"
            assert Path(result["output_dir"]).parent == Path(os.environ["SAGE_HOME"], "projects")
            assert b"['tea']" in contents(result["output_dir"])["main.py"]
        assert (other.seen, (tmp_path / "chosen").exists(), os.listdir()) == ([], False, [])

        with server.open("/assistants/search", {}, Origin="https://smith.langchain.com") as response:
            assert response.headers["access-control-allow-origin"] == "https://smith.langchain.com"

        asked = len(endpoint.seen)
        strangers = [{"Origin": "https://elsewhere.example"}, {"Host": "elsewhere.example"}, {"X-Forwarded-For": "::1"}]
        for headers in strangers:
            with pytest.raises(HTTPError, match="403"):
                server.open("/runs/wait", request, **headers)
        if os.getuid() == 0:  # nobody else can act as another user
            with as_another_user(), pytest.raises(HTTPError, match="403"):
                server.open("/runs/wait", request)
        assert len(endpoint.seen) == asked


@pytest.mark.slow
def test_langgraph_dev_serves_the_checkouts_configuration_without_reloading(needs_one_repair, tmp_path):
    write(".", {"langgraph.json": (REPOSITORY / "langgraph.json").read_bytes(), ".env": "SAGE_ISOLATION=none"})
    with Server([sys.executable, "-m", "langgraph_cli", "dev"], tmp_path / "log") as server:
        result = server.call("/runs/wait", {"assistant_id": "sage", "input": {"goal": "Price a tea"}})
    assert result["status"] == "verified"
    assert not any("no isolation" in warning for warning in result["warnings"])
    assert "Reloading" not in (tmp_path / "log").read_text()
