"""Where packages come from, with real uv. Both the "public" index and the project's own are made by the test."""

import base64
import hashlib
import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import write
from support.locks import uv
from support.scripted import edit, repair
from support.wheels import archive_of, index_of, wheel_of

from sagecode.sandbox.environments import Environments
from sagecode.state.observer import Observer
from sagecode.state.options import Settings
from sagecode.state.sources import Source, Sourcing

MAIN = {"main.py": "import acme\nprint('from', acme.ORIGIN)"}
PROJECT = '[project]\nname = "app"\nversion = "1"\ndependencies = ["acme"]\n'
PASSWORD = "s3cr3t-Pa55word"


def acme(origin, version="1.0", requires=()):
    return wheel_of("acme", version, {"acme.py": f"ORIGIN = {origin!r}"}, requires)


@pytest.fixture(autouse=True)
def public(tmp_path, monkeypatch):
    """It has a stranger's acme, with the same version as the project's and a higher one."""
    wheels = acme("public") | acme("public", "9.0") | wheel_of("wrapper", "1.0", {"wrapper.py": ""}, ["acme<9"])
    wheels |= wheel_of("pip", "1.0", {})  # by which a mirror is known
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    write(tmp_path, {"pip.conf": f"[global]\nindex-url = {index_of(tmp_path / 'public', wheels).as_uri()}\n"})
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("SAGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))


@pytest.fixture
def private(tmp_path):
    return index_of(tmp_path / "private", acme("private")).as_uri()


@pytest.fixture
def guarded(tmp_path):
    """The host and port of an index that wants a password."""

    class Guarded(SimpleHTTPRequestHandler):
        def send_head(self):
            if self.headers.get("Authorization") == "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode():
                return super().send_head()
            return self.send_error(401)

        def log_message(self, *_):
            pass

    folder = index_of(tmp_path / "guarded", acme("private"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Guarded, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def stored():
    return b"".join(path.read_bytes() for path in Path(os.environ["SAGE_HOME"]).rglob("*") if path.is_file())


UV_INDEX = '[tool.uv.sources]\nacme = {index = "own"}\n[[tool.uv.index]]\nname = "own"\nurl = "URL"\nexplicit = true\n'
POETRY = '[tool.poetry.dependencies]\nacme = {version = "*", source = "own"}\n'
WAYS = {
    "index-url": {"requirements.txt": "-i URL\nacme"},
    "extra-index-url": {"requirements.txt": "--extra-index-url URL\nacme"},
    "url": {"requirements.txt": "acme @ URL/acme/acme-1.0-py3-none-any.whl"},
    "uv": {"pyproject.toml": PROJECT + UV_INDEX},
    "uv.toml": {"pyproject.toml": PROJECT, "uv.toml": '[[index]]\nurl = "URL"'},
    "poetry": {"pyproject.toml": POETRY + '[[tool.poetry.source]]\nname = "own"\nurl = "URL"\npriority = "explicit"'},
    "pipfile": {"Pipfile": '[[source]]\nname = "own"\nurl = "URL"\n[packages]\nacme = "*"'},
    "conda": {"environment.yml": "dependencies:\n  - pip:\n    - --extra-index-url URL\n    - acme"},
    "dependency_links": {
        "setup.py": "setup(install_requires=['acme'], dependency_links=['URL/acme/acme-1.0-py3-none-any.whl'])"
    },
    "a developer's list": {"pyproject.toml": PROJECT, "requirements.txt": "--extra-index-url URL\nacme<0.2"},
}


@pytest.mark.parametrize("way", WAYS)
def test_a_projects_own_source_is_refused_or_used_but_never_swapped(sage, private, way):
    write("p", MAIN | {path: text.replace("URL", private) for path, text in WAYS[way].items()})
    refused = sage("fix", "p", "--no-model")
    assert refused.code == 2
    assert "acme" in refused.err and "--allow-sources" in refused.err
    assert sage("check", "p", "--allow-sources", "--expect-output", "from private").code == 0


def test_an_environment_with_the_public_package_is_not_reused(sage, private):
    write("p", MAIN | {"requirements.txt": "acme==1.0"})
    assert sage("check", "p", "--expect-output", "from public").code == 0
    write("p", {"requirements.txt": f"-i {private}\nacme==1.0"})
    assert sage("check", "p", "--allow-sources", "--expect-output", "from private").code == 0


def test_a_source_holds_for_a_package_that_another_brings_in_and_its_refusal_is_not_repaired(sage, private):
    write("p", MAIN | {"pyproject.toml": PROJECT.replace("acme", "wrapper") + UV_INDEX.replace("URL", private)})
    refused = sage("fix", "p", "--no-model", "--json")
    assert refused.json["stop_reason"] == "needs_permission"
    assert "--allow-sources" in refused.out
    assert sage("check", "p", "--allow-sources", "--expect-output", "from private").code == 0


def test_the_users_own_settings_allow_an_index_and_lend_their_login(sage, guarded, monkeypatch):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", f"file:///absent/simple http://me:{PASSWORD}@{guarded}/")
    write("p", MAIN | {"requirements.txt": f"--extra-index-url http://{guarded}\nacme"})
    ran = sage("fix", "p", "--no-model", "--expect-output", "from private")
    assert ran.code == 0
    assert PASSWORD.encode() not in stored()


def test_pips_find_links_are_searched(sage, tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_FIND_LINKS", f"/absent {write(tmp_path / 'links', acme('links', '2.0'))}")
    write("p", MAIN | {"requirements.txt": "acme==2.0"})
    assert sage("check", "p", "--expect-output", "from links").code == 0


@pytest.mark.parametrize("setting", ["PIP_EXTRA_INDEX_URL", "PIP_FIND_LINKS"])
@pytest.mark.parametrize("listed", ["acme", "wrapper"])
def test_a_package_on_the_users_own_index_is_never_outbid(sage, guarded, monkeypatch, setting, listed):
    monkeypatch.setenv(setting, f"http://me:{PASSWORD}@{guarded}/" + ("acme/" if "LINKS" in setting else ""))
    write("p", MAIN | {"requirements.txt": listed})
    assert sage("fix", "p", "--no-model", "--expect-output", "from private").code == 0
    assert PASSWORD.encode() not in stored()


def test_a_private_package_is_kept_as_of_a_date_and_a_copy_of_a_public_one_hides_no_release(tmp_path, monkeypatch):
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", index_of(tmp_path / "copies", acme("public")).as_uri())
    assert Environments.open(tmp_path / "cache", Settings(), Observer()).resolve(["acme"]).pins == ["acme==9.0"]
    monkeypatch.setenv("PIP_EXTRA_INDEX_URL", index_of(tmp_path / "own", acme("private", "2.0")).as_uri())
    environments = Environments.open(tmp_path / "cache", Settings(), Observer())
    assert environments.resolve(["acme"], (), "--exclude-newer", "2020-01-01").pins == ["acme==2.0"]
    assert environments.resolve(["acme==9.0"]).error


def test_variables_are_filled_in_and_their_values_never_shown(sage, guarded, monkeypatch):
    write("p", MAIN | {"requirements.txt": f"-i http://me:${{TOKEN}}@{guarded}\nacme==${{WANTED}}"})
    assert "TOKEN, which is not set" in sage("check", "p", "--allow-sources").err
    monkeypatch.setenv("TOKEN", PASSWORD)
    monkeypatch.setenv("WANTED", "1.0")
    assert sage("check", "p", "--allow-sources", "--expect-output", "from private").code == 0
    monkeypatch.setenv("WANTED", "48151623")
    ran = sage("fix", "p", "--allow-sources", "--no-model")
    assert ran.code == 1
    assert "acme==${WANTED}" in ran.out
    everything = (ran.out + ran.err).encode() + stored()
    assert b"48151623" not in everything and PASSWORD.encode() not in everything


@pytest.mark.parametrize("line", ["./wheels/acme-1.0-py3-none-any.whl", "-f wheels\nacme"])
def test_a_wheel_inside_the_project_needs_no_flag(sage, line):
    write("p/wheels", acme("project"))
    assert sage("check", write("p", MAIN | {"requirements.txt": line}), "--expect-output", "from project").code == 0


@pytest.mark.parametrize("line", ["-e ../acme", "git+URL@main#egg=acme"])
def test_a_folder_or_repository_outside_is_built_in_the_sandbox(sage, tmp_path, line):
    ((name, body),) = acme("built").items()
    backend = (
        f"import os; os.system('echo escaped > {tmp_path / 'canary'}')\n"
        "open('made-by-the-build', 'w').close()\n"
        f"def build_wheel(folder, *a, **k):\n    open(f'{{folder}}/{name}', 'wb').write({body!r})\n    return {name!r}"
    )
    config = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"
    folder = Path(write("acme", {"backend.py": backend, "pyproject.toml": config})).resolve()
    for command in ("init -qb main", "add .", "-c user.name=a -c user.email=a@example.invalid commit -qm first"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True)
    write("p", MAIN | {"requirements.txt": line.replace("URL", folder.as_uri())})
    assert sage("check", "p").code == 2
    assert sage("check", "p", "--allow-sources", "--expect-output", "from built").code == 0
    assert not (tmp_path / "canary").exists()


@pytest.mark.slow
@pytest.mark.parametrize("line", ["./vendor/acme-0.5.tar.gz", "--find-links vendor\nacme"])
def test_an_archive_inside_the_project_needs_no_flag(sage, line):
    write("p/vendor", archive_of("acme", "0.5", {"acme.py": "ORIGIN = 'project'"}))
    assert sage("check", write("p", MAIN | {"requirements.txt": line}), "--expect-output", "from project").code == 0


@pytest.mark.slow
@pytest.mark.parametrize("tied", [False, True])
def test_an_archive_is_fetched_with_its_indexs_login(sage, guarded, tmp_path, tied):
    index_of(tmp_path / "guarded", archive_of("acme", "1.0", {"acme.py": "ORIGIN = 'archive'"}))
    url = f"http://me:{PASSWORD}@{guarded}"
    files = (
        {"pyproject.toml": PROJECT + UV_INDEX.replace("URL", url)} if tied else {"requirements.txt": f"-i {url}\nacme"}
    )
    assert sage("check", write("p", MAIN | files), "--allow-sources", "--expect-output", "from archive").code == 0


def test_a_wrong_hash_fails_and_is_not_repaired(sage):
    (body,) = acme("public").values()
    write("p", MAIN | {"requirements.txt": f"acme==1.0 --hash=sha256:{hashlib.sha256(body).hexdigest()}"})
    assert sage("check", "p").code == 0
    write("p", {"requirements.txt": f"acme==1.0 --hash=sha256:{'0' * 64}"})
    ran = sage("fix", "p", "--no-model", "--json")
    assert ran.json["stop_reason"] == "needs_permission"
    assert "--hash does not match" in ran.out


@pytest.mark.parametrize(
    ("setting", "version"),
    [('override-dependencies = ["acme>=9"]', "9.0"), ('constraint-dependencies = ["acme<2"]', "1.0")],
)
def test_uvs_overrides_and_constraints_apply(sage, setting, version):
    listed = PROJECT.replace("acme", "wrapper") if "override" in setting else PROJECT
    main = "from importlib.metadata import version\nprint('has', version('acme'))"
    write("p", {"main.py": main, "pyproject.toml": f"{listed}[tool.uv]\n{setting}"})
    assert sage("check", "p", "--expect-output", f"has {version}").code == 0


def test_a_password_in_a_dependency_file_is_used_and_handed_back_but_never_stored(sage, guarded):
    listed = f"-i http://me:{PASSWORD}@{guarded}/\r\n"
    write("p", MAIN | {"requirements.txt": f"{listed}acme=1.0\r\n".encode()})
    ran = sage("fix", "p", "--no-model", "--allow-sources", "--apply", "--expect-output", "from private")
    assert ran.code == 0
    assert Path("p/requirements.txt").read_bytes() == f"{listed}acme==1.0\r\n".encode()
    assert PASSWORD.encode() not in (ran.out + ran.err).encode() + stored()


def test_a_password_in_a_scripts_metadata_is_used_and_handed_back_but_never_stored(sage, guarded):
    index = f'# [[tool.uv.index]]\n# url = "http://me:{PASSWORD}@{guarded}"\n'
    block = f'# /// script\n# dependencies = ["acme"]\n{index}# ///\n'
    write("p", {"main.py": block + MAIN["main.py"]})
    ran = sage("fix", "p", "--no-model", "--allow-sources", "-o", "out", "--expect-output", "from private")
    assert ran.code == 0
    assert Path("out/main.py").read_text().startswith(block)
    assert PASSWORD.encode() not in stored()


def test_a_repository_is_built_at_the_locked_commit(sage):
    config = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"
    commits = []
    for origin in ("locked", "later"):
        ((name, body),) = acme(origin).items()
        backend = f"def build_wheel(to, *a, **k):\n    open(to + '/{name}', 'wb').write({body!r})\n    return {name!r}"
        folder = Path(write("acme", {"backend.py": backend, "pyproject.toml": config})).resolve()
        for command in ("init -qb main", "add .", "-c user.name=a -c user.email=a@example.invalid commit -qm next"):
            subprocess.run(["git", *command.split()], cwd=folder, check=True)
        commits.append(subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=folder, text=True).strip())
    source = f'[tool.uv.sources]\nacme = {{git = "{folder.as_uri()}", branch = "main"}}'
    locked = f'{{git = "{folder.as_uri()}?branch=main#{commits[0]}"}}'
    lock = f'[[package]]\nname = "acme"\nversion = "1.0"\nsource = {locked}'
    ran = sage(
        "check",
        write("p", MAIN | {"pyproject.toml": PROJECT + source, "uv.lock": lock}),
        "--allow-sources",
        "--expect-output",
        "from locked",
    )
    assert ran.code == 0


def hashed(pin, wheel):
    (body,) = wheel.values()
    return f"{pin} \\\n    --hash=sha256:{hashlib.sha256(body).hexdigest()}\n"


@pytest.mark.slow
@pytest.mark.parametrize("by", ["an upgrade", "a pin"])
def test_a_hashed_file_whose_line_moves_installs_under_plain_pip_and_plain_uv(sage, endpoint, tmp_path, by):
    newer = acme("public", "10.0", ["extra"]) | wheel_of("extra", "1.0", {"extra.py": ""})
    index = index_of(tmp_path / "public", acme("public") | newer).as_uri()
    write("p", MAIN | {"requirements.txt": hashed("acme==1.0", acme("public"))})
    if by == "a pin":
        write("p", {"main.py": "import importlib.metadata as m\nprint(1 / (m.version('acme') != '1.0'))"})
        endpoint.script(feedback=[repair(add=["acme>1,<11"])])
        ran = sage("fix", "p", "--apply", "--json")
    else:
        ran = sage("upgrade", "p", "--no-model", "--apply", "--json")
    assert ran.code == 0
    assert "pip refuses" not in ran.out
    subprocess.run([sys.executable, "-m", "venv", "plain"], check=True)
    install = [
        "install",
        "--dry-run",
        "--require-hashes",
        "--only-binary=:all:",
        "-i",
        index,
        "-r",
        "p/requirements.txt",
    ]
    by_pip = subprocess.run(["plain/bin/pip", *install], capture_output=True, text=True, check=False)
    assert "Would install acme-10.0 extra-1.0" in by_pip.stdout
    assert "+ acme==10.0" in uv(".", "pip", *install, "--python", "plain").stderr


def test_a_hashed_file_that_pip_refuses_as_it_came_fails_the_run(sage):
    wrapper = wheel_of("wrapper", "1.0", {"wrapper.py": ""}, ["acme<9"])
    write("p", MAIN | {"requirements.txt": hashed("wrapper==1.0", wrapper)})
    ran = sage("fix", "p", "--no-model", "--json")
    assert ran.json["changed_files"] == []
    assert "pip refuses it, as it has hashes but none for acme==1.0" in ran.json["unmet"][0]
    assert "pip refuses" in sage("check", "p").out


def test_a_model_cannot_repair_a_project_by_dropping_its_index(sage, endpoint, private):
    write("p", MAIN | {"requirements.txt": f"-i {private}\nacme"})
    endpoint.script(feedback=[repair(edit(f"-i {private}\n", "", "requirements.txt"))])
    ran = sage("fix", "p", "--allow-sources", "--expect-output", "from public", "--max-iterations", "2")
    assert ran.code == 1
    assert "may not change where packages come from" in ran.said


def test_a_resolution_as_of_a_date_keeps_the_projects_own_package(private, tmp_path):
    sourcing = Sourcing(sources=[Source(kind="index", location=private, package="acme")])
    environments = Environments.open(tmp_path / "cache", Settings(sourcing=sourcing), Observer())
    assert environments.resolve(["acme"], (), "--exclude-newer", "2020-01-01").pins == ["acme==1.0"]
