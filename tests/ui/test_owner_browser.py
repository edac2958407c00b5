"""Who gets into the app: the browser that was shown the token, also after a restart, and nobody else."""

import http.client
import os
import re
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil
import pytest
from playwright.sync_api import expect
from support import as_another_user, contents, wait_for, write
from support.browser import click, served, stands
from support.scripted import Endpoint

from sagecode.ui.owner import signing_key

KEY = "credentials/app.key"
SOCKET = "/_stcore/stream"
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "MDEyMzQ1Njc4OWFiY2RlZg==",
}


def ask(port, path, method="GET", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(method, path, headers=headers | (UPGRADE if path.startswith(SOCKET) else {}))
        response = connection.getresponse()
        response.text = response.read().decode(errors="replace")
        return response
    finally:
        connection.close()


@pytest.mark.slow
def test_the_owner_gets_in_and_keeps_a_bookmark_while_a_visitor_gets_nothing(sage, store, browser, port, monkeypatch):
    sage("fix", write("sums", {"main.py": "print(42)"}), "--no-model")
    launcher = write(".", {"browser": '#!/bin/sh\necho "$1" > opened\n'}).absolute() / "browser"
    launcher.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(launcher))
    owner, visitor, requested = browser.new_context(), browser.new_page(), []
    page = owner.new_page()
    page.on("request", lambda request: requested.append(request.url))
    with served(port) as address:
        token = address.partition("token=")[2]
        opened = wait_for(lambda: Path("opened").exists() and Path("opened").read_text().strip())
        assert token not in opened
        holders = [store.home / name for name, body in contents(store.home).items() if token.encode() in body]
        assert holders == [Path(url2pathname(urlsplit(opened).path))]
        assert [path.stat().st_mode & 0o777 for path in (*holders, store.home / KEY)] == [0o600, 0o600]
        for child in psutil.Process().children():
            assert token not in str(child.as_dict(["cmdline", "environ"]))

        page.goto(opened)
        page.get_by_role("link", name="sums").click()
        stands(page, "Runs, results unchecked")
        bookmark = page.url
        assert token not in bookmark
        with page.expect_download() as download:
            click(page, "Download the project")
        assert visitor.goto(bookmark).status == 403
        paths = {urlsplit(url).path for url in (*requested, download.value.url) if url.startswith("http")}
        assert {"run", "static", "media", "_stcore"} <= {path.split("/")[1] for path in paths}
        for path in (*paths, SOCKET, "/_stcore/metrics", "/?token=", "/?token=caf%C3%A9", f"{SOCKET}?pass="):
            assert ask(port, path).status == 403, path
        for method in ("PUT", "DELETE", "OPTIONS"):
            assert ask(port, "/_stcore/upload_file/a/b", method).status == 403
        kept = owner.storage_state()
        assert all(cookie["expires"] > 0 for cookie in kept["cookies"] if cookie["name"].startswith("sage"))
        owner.close()

    with served(port, "--no-browser") as address:
        page = browser.new_context(storage_state=kept).new_page()
        page.goto(bookmark)
        stands(page, "Runs, results unchecked")
        assert visitor.goto(f"{bookmark}&token={token}").status == 403
        visitor.goto(address)
        expect(visitor.get_by_role("button", name="Build it")).to_be_visible()


@pytest.mark.slow
def test_the_cookie_that_another_port_is_sent_does_not_open_the_socket(address, port, browser):
    page = browser.new_page()
    page.goto(address)
    socket_pass = page.evaluate("localStorage.getItem('sage-pass')")
    with Endpoint() as neighbour:
        cookie = page.goto(f"{neighbour.url}/models").request.all_headers()["cookie"]
    assert socket_pass not in ask(port, "/", Cookie=cookie).text
    for value in re.findall(r"=([^;]+)", cookie):
        assert ask(port, f"{SOCKET}?pass={value}&token={value}", Cookie=cookie).status == 403
    assert ask(port, f"{SOCKET}?pass={socket_pass}").status == 101
    if os.getuid() == 0:  # nobody else can act as another user
        with as_another_user():
            assert ask(port, "/", Cookie=cookie).status == 403
            assert ask(port, f"{SOCKET}?pass={socket_pass}").status == 403


@pytest.mark.slow
def test_other_host_names_and_other_sites_are_refused_even_with_the_token(address, port):
    query = urlsplit(address).query
    assert ask(port, f"/?{query}", Host=f"localhost:{port}").status == 200
    assert ask(port, f"{SOCKET}?{query}", Origin=f"http://127.0.0.1:{port}").status == 101
    for host in ("elsewhere.invalid", f"localhost.elsewhere.invalid:{port}"):
        assert ask(port, f"/?{query}", Host=host).status == 403
        assert ask(port, f"{SOCKET}?{query}", Host=host).status == 403
    assert ask(port, f"{SOCKET}?{query}", Origin=f"http://localhost:{port}").status == 403


@pytest.mark.slow
def test_a_program_in_the_sandbox_reaches_neither_the_key_nor_the_token(sage, store, port, monkeypatch):
    program = "import glob\nfor place in ('.', {!r}):\n    print(glob.glob(place + '/**/*app*', recursive=True))\n"
    project = write("reader", {"main.py": program.format(str(Path("reader").absolute() / "home"))}).absolute()
    with monkeypatch.context() as inside_the_project:
        inside_the_project.setenv("SAGE_HOME", str(project / "home"))
        inside_the_project.setenv("BROWSER", "true")
        with served(port):
            assert len(list(project.rglob("*app*"))) == 2
    ran = sage("fix", project, "--no-model", "--allow-network", "--json")
    assert store.find(ran.id).state().delivered.execution.stdout == "[]\n[]\n"


@pytest.mark.parametrize("spoil", [lambda path: path.chmod(0o644), lambda path: path.write_text("")])
def test_a_key_that_is_readable_or_damaged_is_replaced(tmp_path, spoil):
    key = signing_key(tmp_path)
    assert signing_key(tmp_path) == key
    spoil(tmp_path / "app.key")
    assert signing_key(tmp_path) not in (key, b"")
    assert (tmp_path / "app.key").stat().st_mode & 0o777 == 0o600
