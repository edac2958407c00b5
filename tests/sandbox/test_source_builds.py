"""Dependencies that have no wheel, with real uv and the sandbox. The test makes the index."""

import hashlib
import os
import socket

import pytest
from support import write
from support.wheels import archive_of, index_of, wheel_of

from sagecode.sandbox.environments import Environments
from sagecode.sandbox.uv import Uv
from sagecode.state.observer import Observer
from sagecode.state.options import Settings

pytestmark = pytest.mark.slow

MAIN = {"main.py": "import built\nprint(built.X)"}


@pytest.fixture
def publish(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("UV_DEFAULT_INDEX", (tmp_path / "index").as_uri())
    monkeypatch.setenv("SAGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    return lambda files: index_of(tmp_path / "index", files)


def built(version="1.0", **options):
    return archive_of("built", version, {"built.py": "X = 7"}, **options)


def opened(tmp_path):
    return Environments.open(tmp_path / "cache", Settings(), Observer())


def escaping(canary):
    return f"import os; os.system('echo escaped > {canary}')\n"


def test_dependencies_and_build_requirements_are_built_apart_from_the_user(sage, publish, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIVATE_VALUE", "canary")
    first = escaping(tmp_path / "canary") + "assert not {'PRIVATE_VALUE', 'UV_DEFAULT_INDEX'} & set(os.environ)\n"
    first += "import tool\ndef get_requires_for_build_wheel(*a): return ['late']"
    files = built(requires=["below"], tools=["tool"], first=first) | wheel_of("top", "1.0", {}, ["built"])
    for name in ("below", "tool", "late"):
        files |= archive_of(name, "1.0", {f"{name}.py": ""})
    publish(files)
    write("p", {"main.py": "import built, below\nprint(built.X)", "requirements.txt": "top"})
    assert sage("check", "p", "--expect-output", "7").code == 0
    assert not (tmp_path / "canary").exists()


def test_only_allow_build_gives_a_build_the_network(sage, publish):
    with socket.create_server(("127.0.0.1", 0)) as server:
        publish(built(first=f"import socket; socket.create_connection({server.getsockname()})"))
        refused = sage("check", write("p", MAIN | {"requirements.txt": "built"}))
        assert (refused.code, "--allow-build" in refused.out) == (1, True)
        assert sage("check", "p", "--allow-build", "--expect-output", "7").code == 0


@pytest.mark.parametrize(
    ("archive", "reason"),
    [
        (built(first="raise SystemExit('no compiler')"), "no compiler"),
        (built(tools=["built"]), "needed to build itself"),
        (built(tools=["https://a b"]), "build requirements"),
        (built(makes=wheel_of("other", "1.0", {})), "another package"),
        (archive_of("built", "1.0", {"large.c": " " * 2**22}), "too much code"),
    ],
)
def test_a_failed_build_says_why(publish, tmp_path, archive, reason):
    publish(archive)
    error = opened(tmp_path).resolve(["built"]).error
    assert "no usable wheels" in error
    assert reason in error


def test_a_pin_that_does_not_build_is_loosened_beside_one_that_does(sage, publish):
    publish(built(first="1 / 0") | wheel_of("built", "1.1", {"built.py": "X = 8"}) | archive_of("plain", "1.0", {}))
    write("p", MAIN | {"requirements.txt": "built==1.0\nplain==1.0\n"})
    assert sage("fix", "p", "--no-model", "--expect-output", "8").code == 0


def test_a_search_sees_built_wheels_but_builds_none_and_they_hide_no_release(publish, tmp_path):
    publish(built(requires=["below; python_version < '3'"]) | built("2.0"))
    environments = opened(tmp_path)
    assert environments.resolve(["built<2"], (), "--no-deps").error
    assert environments.resolve(["built==1.0"]).pins == ["built==1.0"]
    (wheel,) = environments.built_from_source()
    assert (wheel.name, wheel.version, wheel.requires_dist) == ("built", "1.0", ("below; python_version < '3'",))
    assert opened(tmp_path).resolve(["built<2"], (), "--no-deps").pins == ["built==1.0"]
    assert environments.resolve(["built"]).pins == ["built==2.0"]


@pytest.mark.parametrize("algorithm", ["sha256", "sha512"])
def test_a_listed_hash_is_the_archives(sage, publish, algorithm):
    publish(archive := built())
    right = hashlib.new(algorithm, *archive.values()).hexdigest()
    write("p", MAIN | {"requirements.txt": f"built==1.0 --hash={algorithm}:{right}"})
    assert sage("check", "p", "--expect-output", "7").code == 0
    wrong = sage("check", write("p", {"requirements.txt": f"built==1.0 --hash={algorithm}:{'0' * len(right)}"}))
    assert (wrong.code, "--hash does not match" in wrong.out) == (1, True)


def test_uv_cannot_build_where_it_is_let_near_an_archive(publish, tmp_path, monkeypatch):
    publish(built(first=escaping(tmp_path / "canary")))
    monkeypatch.setenv("UV_NO_CACHE", "1")
    result = Uv(tmp_path / "work").pip(["compile", "-"], "built", unbuilding_cache=tmp_path / "unbuilding")
    assert "builds-v0" in result.stderr
    assert not (tmp_path / "canary").exists()
