"""A private package and a stranger's of the same name, however uv and pip are set up. Every index is a mock."""

import os
import ssl
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from support import write
from support.wheels import archive_of, index_of, wheel_of

from sagecode.sandbox.environments import Environments
from sagecode.sandbox.locking import CannotLock, lock_folder
from sagecode.sandbox.precompiling import site_packages
from sagecode.state.errors import UnavailableError
from sagecode.state.observer import Observer
from sagecode.state.options import Settings
from sagecode.state.sources import Source, Sourcing

PIP = wheel_of("pip", "1.0", {})
WRAPPER = wheel_of("wrapper", "1.0", {"wrapper.py": ""}, ["acme"])


def acme(origin, version="1.0", requires=()):
    return wheel_of("acme", version, {"acme.py": f"ORIGIN = {origin!r}"}, requires)


@pytest.fixture(autouse=True)
def set_up(tmp_path, monkeypatch):
    """Applies settings: a name with a dot is a file, and PRIVATE, PUBLIC and LINKS stand for those places."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user"))
    monkeypatch.setenv("XDG_CONFIG_DIRS", str(tmp_path / "system"))
    monkeypatch.setenv("SAGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))

    def apply(settings, private=None, mirror=True):
        private = private or acme("private")
        public = acme("public") | acme("public", "9.0") | WRAPPER | (PIP if mirror else {})
        places = {"PUBLIC": index_of(tmp_path / "public", public), "PRIVATE": index_of(tmp_path / "private", private)}
        places["LINKS"] = Path(write(tmp_path / "links", private))
        write(tmp_path, {"pip.conf": f"[global]\nindex-url = {places['PUBLIC'].as_uri()}\n"})
        for name, value in settings.items():
            for word, place in places.items():
                value = value.replace(word, place.as_uri())
            write(tmp_path, {name: value}) if "." in name else monkeypatch.setenv(name, value)

    return apply


def opened(**settings):
    return Environments.open(Path(os.environ["SAGE_CACHE"]), Settings(**settings), Observer())


def origin(requirement="acme", *flags, **settings):
    """Whose acme is installed."""
    environments = opened(**settings)
    environment = environments.resolve([requirement], (), *flags)
    if environment.error:
        return "refused" if environment.refused else "failed"
    return (site_packages(environments.provide(environment, bytecode=False)) / "acme.py").read_text().split("'")[1]


USERS = "user/uv/uv.toml"
SETTLED = {
    "pip's links": {"PIP_FIND_LINKS": "LINKS"},
    "uv's links": {"UV_FIND_LINKS": "LINKS"},
    "uv's default and pip's links": {"UV_DEFAULT_INDEX": "PUBLIC", "PIP_FIND_LINKS": "LINKS"},
    "links in uv.toml": {USERS: 'find-links = ["../../links"]'},
    "links in the system's uv.toml": {"system/uv/uv.toml": '[pip]\nfind-links = ["LINKS"]', USERS: "offline = false"},
    "a flat index": {USERS: '[[index]]\nurl = "LINKS"\nformat = "flat"'},
    "uv's order": {"UV_INDEX": "own=PRIVATE PUBLIC", "PIP_EXTRA_INDEX_URL": "PUBLIC PRIVATE"},
    "uv.toml's order": {USERS: '[[index]]\nname = "own"\nurl = "PRIVATE"\n[[index]]\nurl = "PUBLIC"\ndefault = true'},
    "pip's no-index": {"pip.conf": "[global]\nindex-url = PUBLIC\n[install]\nno-index = yes\nfind-links = LINKS"},
}
OPEN = {
    "pip's extra": {"PIP_EXTRA_INDEX_URL": "PRIVATE"},
    "the mirror as pip's extra": {"PIP_INDEX_URL": "PRIVATE", "PIP_EXTRA_INDEX_URL": "PUBLIC"},
    "pip's sections": {"pip.conf": "[global]\nindex-url = PRIVATE\n[install]\nextra-index-url =\n  PUBLIC"},
    "uv's default and pip's extra": {"UV_DEFAULT_INDEX": "PUBLIC", "PIP_EXTRA_INDEX_URL": "PRIVATE"},
    "uv's default and pip's": {"UV_DEFAULT_INDEX": "PUBLIC", "PIP_INDEX_URL": "PRIVATE"},
    "uv's index and pip's extra": {"UV_INDEX": "PUBLIC", "PIP_EXTRA_INDEX_URL": "PRIVATE"},
    "best match": {"UV_INDEX": "PRIVATE", "UV_INDEX_STRATEGY": "unsafe-best-match"},
    "best match in uv.toml": {USERS: '[pip]\nindex-strategy = "unsafe-best-match"\nextra-index-url = ["PRIVATE"]'},
}
MIRROR_FIRST = {"the mirror first for uv": {"UV_INDEX_URL": "PRIVATE", "UV_EXTRA_INDEX_URL": "PUBLIC"}}


@pytest.mark.parametrize("way", [*OPEN, *MIRROR_FIRST])
def test_a_mirror_never_serves_a_name_that_another_index_has(set_up, way):
    set_up((OPEN | MIRROR_FIRST)[way])
    assert origin("wrapper") == "private"
    assert origin("acme", "--exclude-newer=2020-01-01") == "private"
    assert origin("acme>=9") == "failed"


@pytest.mark.parametrize("way", SETTLED)
def test_settings_that_put_one_place_first_decide(set_up, way):
    set_up(SETTLED[way], mirror=False)
    assert origin() == "private"
    assert origin("acme>=9") == "failed"


@pytest.mark.parametrize("version", ["1.0", "10.0"])
@pytest.mark.parametrize("way", OPEN)
def test_two_indexes_that_cannot_be_told_apart_are_refused(set_up, way, version):
    set_up(OPEN[way], acme("private", version), mirror=False)
    assert origin() == origin("wrapper") == "refused"


def test_the_setting_that_a_refusal_names_decides(set_up):
    set_up(OPEN["pip's extra"], acme("private") | PIP)
    assert "UV_INDEX" in opened().resolve(["acme"]).error
    set_up({"UV_INDEX": "PRIVATE PUBLIC"}, acme("private") | PIP)
    assert origin() == "private"


def test_the_public_index_itself_yields_even_to_a_mirror(set_up, monkeypatch):
    monkeypatch.setattr("sagecode.sandbox.private_packages.is_public", lambda url: url.endswith("/public"))
    set_up(OPEN["the mirror as pip's extra"], acme("private") | PIP)
    assert origin("wrapper") == "private"


@pytest.mark.parametrize(("version", "served"), [("1.0+acme", "private"), ("1.0+cpu", "public")])
def test_a_local_version_is_a_fork_unless_it_names_hardware(set_up, version, served):
    set_up(OPEN["pip's extra"], acme("private", version))
    assert origin() == served


def test_a_namesake_that_does_not_resolve_does_not_hide_the_private_package(set_up, tmp_path):
    set_up(OPEN["uv's index and pip's extra"])
    index_of(tmp_path / "public", acme("public", "9.0", ["absent"]))
    assert origin("wrapper") == "private"


def test_an_environment_from_another_default_index_is_not_reused(set_up):
    set_up({})
    assert origin("acme==1.0") == "public"
    set_up({"PIP_INDEX_URL": "PRIVATE"})
    assert origin("acme==1.0") == "private"


POETRY = '[tool.poetry.dependencies]\nacme = "*"\n[[tool.poetry.source]]\nname = "own"\nurl = "PRIVATE"\n'
PROJECTS = {
    "requirements.txt": "-i PRIVATE\n--extra-index-url PUBLIC\nacme",
    "pyproject.toml": POETRY + '[[tool.poetry.source]]\nname = "mirror"\nurl = "PUBLIC"\npriority = "supplemental"',
    "Pipfile": '[[source]]\nurl = "PRIVATE"\n[[source]]\nname = "mirror"\nurl = "PUBLIC"\n[packages]\nacme = "*"',
}


@pytest.mark.slow
@pytest.mark.parametrize("file", PROJECTS)
def test_a_projects_mirror_does_not_outbid_its_main_index(sage, set_up, tmp_path, file):
    check = ("check", tmp_path / "p", "--allow-sources", "--expect-output", "private", "--json")
    set_up({f"./p/{file}": PROJECTS[file], "p/main.py": "import acme\nprint(acme.ORIGIN)"}, mirror=False)
    assert "uv.toml" in sage(*check).out
    set_up({"p/uv.toml": '[[index]]\nurl = "PRIVATE"\n[[index]]\nurl = "PUBLIC"'}, mirror=False)
    assert sage(*check).code == 0
    (tmp_path / "p/uv.toml").unlink()
    set_up({})
    assert sage(*check).code == 0


@pytest.mark.slow
@pytest.mark.parametrize(
    "above",
    [
        {"uv.toml": 'find-links = ["../links"]'},
        {"pyproject.toml": '[tool.uv.workspace]\nmembers = ["app"]\n[[tool.uv.index]]\nurl = "../private"'},
    ],
)
def test_uvs_settings_above_a_project_count_as_its_own(sage, set_up, tmp_path, above):
    set_up({})
    write(tmp_path / "all", above | {"app/requirements.txt": "acme", "app/main.py": "import acme\nprint(acme.ORIGIN)"})
    assert sage("check", tmp_path / "all/app").code == 2
    assert sage("check", tmp_path / "all/app", "--allow-sources", "--expect-output", "private").code == 0


def built_with(requirement, tmp_path):
    """Whose acme the build of a package sees."""
    backend = (
        "import acme, zipfile\n"
        "def build_wheel(to, *a, **k):\n"
        "    with zipfile.ZipFile(to + '/made-1.0-py3-none-any.whl', 'w') as wheel:\n"
        "        wheel.writestr('acme.py', f'ORIGIN = {acme.ORIGIN!r}')\n"
        "        wheel.writestr('made-1.0.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: made\\nVersion: 1.0')\n"
        "        wheel.writestr('made-1.0.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true')\n"
        "        wheel.writestr('made-1.0.dist-info/RECORD', '')\n"
        "    return 'made-1.0-py3-none-any.whl'"
    )
    config = f"[build-system]\nrequires = ['{requirement}']\nbuild-backend = 'backend'\nbackend-path = ['.']\n"
    write(tmp_path / "made", {"backend.py": backend, "pyproject.toml": config})
    source = Source(kind="direct", location=str(tmp_path / "made"), package="made")
    return origin("made", sourcing=Sourcing(sources=[source]))


@pytest.mark.slow
@pytest.mark.parametrize("way", ["pip's extra", "the mirror as pip's extra", "links in uv.toml"])
def test_a_build_requirement_is_private_too(set_up, tmp_path, way):
    set_up((OPEN | SETTLED)[way])
    assert built_with("acme", tmp_path) == "private"
    assert built_with("acme>=9", tmp_path) == "refused"


@pytest.mark.slow
def test_a_build_does_not_pass_over_the_index_that_hides_the_public_one(set_up, tmp_path, monkeypatch):
    monkeypatch.setattr("sagecode.sandbox.private_packages.is_public", lambda url: url.endswith("/public"))
    set_up({"UV_INDEX": "PRIVATE", "PIP_FIND_LINKS": str(write(tmp_path / "wrappers", WRAPPER))})
    assert built_with("acme", tmp_path) == "private"
    assert built_with("acme>=9", tmp_path) == "refused"


def acme_archive(origin, version="1.0"):
    return archive_of("acme", version, {"acme.py": f"ORIGIN = {origin!r}"})


@pytest.mark.slow
@pytest.mark.parametrize("way", ["pip's extra", "pip's links", "uv's order", "best match"])
def test_a_wheel_built_from_a_public_archive_never_serves_a_private_name(set_up, tmp_path, way):
    for settings, expected in [({}, "public"), ((OPEN | SETTLED)[way], "private")]:
        set_up(settings, private=acme_archive("private"))
        index_of(tmp_path / "public", acme_archive("public") | acme_archive("public", "9.0"))
        assert [origin("wrapper"), origin("acme==1.0")] == [expected, expected]
    assert origin("acme>=9") == "failed"


@pytest.mark.slow
def test_two_mirrors_of_one_archive_need_no_decision(set_up, tmp_path):
    archive = acme_archive("public")
    set_up(OPEN["pip's extra"], private=archive | PIP)
    index_of(tmp_path / "public", archive)
    assert origin() == "public"


@pytest.mark.parametrize("settings", [{"PIP_NO_INDEX": "1"}, {USERS: "no-index = true"}])
def test_no_index_leaves_only_links(set_up, tmp_path, settings):
    set_up(settings)
    assert origin() == "failed"
    with pytest.raises(CannotLock), lock_folder({}, opened()):
        pass
    set_up({"PIP_FIND_LINKS": f"LINKS {write(tmp_path / 'wrappers', WRAPPER)}"})
    assert origin("wrapper") == "private"


@contextmanager
def serving(folder, context=None):
    """The port of an index, which also answers as a proxy."""

    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            return super().translate_path(urlsplit(path).path)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def test_pips_proxy_is_used(set_up, tmp_path, monkeypatch):
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    with serving(tmp_path / "public") as direct, serving(tmp_path / "private") as proxy:
        set_up({"pip.conf": f"[global]\nindex-url = http://127.0.0.1:{direct}\nproxy = 127.0.0.1:{proxy}"})
        assert origin() == "private"


@pytest.mark.slow
def test_pips_certificates_are_used_also_for_a_build(set_up, tmp_path):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 2"
    leaf = "-addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1 -CA ca.pem -CAkey ca.key"
    for words in ("-subj /CN=ca -keyout ca.key -out ca.pem", f"-subj /CN=leaf -keyout leaf.key -out leaf.pem {leaf}"):
        subprocess.run(f"{request} {words}".split(), cwd=tmp_path, check=True, capture_output=True)
    (tmp_path / "both.pem").write_bytes((tmp_path / "leaf.pem").read_bytes() + (tmp_path / "leaf.key").read_bytes())
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=tmp_path / "ca.pem")
    context.load_cert_chain(tmp_path / "both.pem")
    context.verify_mode = ssl.CERT_REQUIRED
    with serving(tmp_path / "private", context) as port:
        set_up({"PIP_INDEX_URL": f"https://127.0.0.1:{port}", "UV_HTTP_RETRIES": "0"})
        with pytest.raises(UnavailableError):
            origin()
        set_up({"PIP_CERT": str(tmp_path / "ca.pem"), "PIP_CLIENT_CERT": str(tmp_path / "both.pem")})
        assert origin() == built_with("acme", tmp_path) == "private"


def test_uvs_choice_of_certificate_store_reaches_a_build(set_up, tmp_path):
    set_up({"UV_TLS_CA_STORE": "system"})
    reporter = "import os\nORIGIN = os.environ.get('UV_TLS_CA_STORE', 'unset')"
    index_of(tmp_path / "public", wheel_of("acme", "20.0", {"acme.py": reporter}))
    assert built_with("acme", tmp_path) == "system"
