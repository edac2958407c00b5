import gc
import os

import pytest
from support import REPOSITORY, Ran
from support.postgres import Server
from support.scripted import Endpoint
from typer.testing import CliRunner

from sagecode.cli.app import app

pytest_plugins = ["support.isolating"]


def pytest_collection_finish():
    """As in the command itself: the libraries' many lasting objects are not worth searching for garbage."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(autouse=True)
def private_settings(tmp_path_factory, monkeypatch):
    """Each test has its own store and working folder, and none of the user's keys. Environments are shared."""
    for name in os.environ:
        if name.startswith(
            (
                "SAGE_",
                "OPENAI_",
                "ANTHROPIC_",
                "GEMINI_",
                "GOOGLE_",
                "LANGSMITH_",
                "LANGCHAIN_",
                "PG",
                "PYTHONDONTWRITEBYTECODE",
            )
        ):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SAGE_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("SAGE_CACHE", str(REPOSITORY / ".cache" / "tests"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))


@pytest.fixture
def endpoint(monkeypatch):
    with Endpoint() as scripted:
        monkeypatch.setenv("OPENAI_BASE_URL", scripted.url)
        monkeypatch.setenv("SAGE_MODEL", "scripted")
        yield scripted


@pytest.fixture(scope="session")
def postgres():
    with Server() as server:
        yield server


@pytest.fixture
def database_url(postgres, private_settings, monkeypatch):
    """An empty PostgreSQL database, which SAGE then uses as its store."""
    url = postgres.new_database()
    monkeypatch.setenv("SAGE_DATABASE_URL", url)
    return url


@pytest.fixture(params=["sqlite", "postgresql"])
def either_store(request, private_settings):
    """Runs a test on each kind of store. Gives the database's URL, if it has one."""
    return request.getfixturevalue("database_url") if request.param == "postgresql" else None


@pytest.fixture
def sage(request):
    """The command, in this process. Unless `as_given`, a role that the endpoint has no script for is not relied on."""

    def invoke(*arguments, stdin=None, as_given=False):
        if "endpoint" in request.fixturenames and not as_given:
            arguments += request.getfixturevalue("endpoint").flags_for_absent_roles(arguments)
        result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        assert "SAGE itself failed" not in result.stderr, result.stderr
        return Ran(result.exit_code, result.stdout, result.stderr)

    return invoke


@pytest.fixture
def one_shot(monkeypatch):
    """No role gets tools, so every request may carry its response format."""
    monkeypatch.setattr("sagecode.llm.models.Models.takes_tools", lambda *arguments: False)
