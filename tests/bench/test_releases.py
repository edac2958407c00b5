"""The releases suite, on a tiny source release from an index that the test serves."""

import hashlib
import io
import sys
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from support import write
from support.bench_records import records, trial
from support.wheels import index_of, wheel_of

from sagecode.bench import tables
from sagecode.bench.formats import trials_csv
from sagecode.bench.grader import grade
from sagecode.bench.releases import load_releases, read_listings
from sagecode.bench.report import report_of
from sagecode.state.options import Settings

TESTS = """import collections
import unittest
import tiny

class Tiny(unittest.TestCase):
    def test_a_dict(self):
        self.assertEqual(tiny.is_mapping({}), isinstance({}, collections.Mapping))

    def test_the_name(self):
        self.assertEqual(tiny.__name__, "tiny")
"""
SOURCE = "import collections\n\ndef is_mapping(value):\n    return isinstance(value, collections.Mapping)\n"
LISTING = """[tiny]
version = "1.0"
command = "python -m unittest test_tiny"
python = "3.{minor}"
own_time = {{ passed = {passed}, python = "3.8", packages_of = 2020-01-15 }}
sha256 = "{sha256}"
"""
SUITE = ("--suite", "releases", "--tasks", "suite")


def source_archive(files):
    with tarfile.open(fileobj=(body := io.BytesIO()), mode="w:gz") as archive:
        for path, text in files.items():
            member = tarfile.TarInfo(f"tiny-1.0/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return body.getvalue()


@pytest.fixture
def publish(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "index"))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("SAGE_CACHE", str(tmp_path / "cache"))

    def publish(files=None, passed=2, sha256=None, wheels=None):
        archive = source_archive({"tiny.py": SOURCE, "test_tiny.py": TESTS} | (files or {}))
        index_of(tmp_path / "index", {"tiny-1.0.tar.gz": archive} | (wheels or {}))
        listing = LISTING.format(
            minor=sys.version_info.minor, passed=passed, sha256=sha256 or hashlib.sha256(archive).hexdigest()
        )
        write("suite", {"releases.toml": listing})

    yield publish
    server.shutdown()
    server.server_close()


def test_a_release_is_fetched_migrated_and_graded(publish, sage):
    publish()
    ran = sage("bench", "run", *SUITE, "--arm", "no-model")
    assert ran.code == 0, ran.err
    assert ["tiny", "no-model", "2", "of", "2", "migrated", "-"] in [line.split() for line in ran.out.splitlines()]
    (recorded,) = sage("bench", "report", "--format", "records").json["trials"]
    assert recorded["verified"]
    assert not recorded["first_draft_passed"]


@pytest.mark.parametrize(("passed", "code", "said"), [(2, 0, "1 of 1 tasks"), (1, 1, "it is not broken")])
def test_a_release_must_be_broken_as_it_comes(publish, sage, passed, code, said):
    publish(passed=passed)
    ran = sage("bench", "verify", *SUITE)
    assert ran.code == code
    assert said in ran.out


def test_fetching_runs_no_setup_script_and_needs_the_index_once(publish, tmp_path):
    publish({"setup.py": f"open({str(tmp_path / 'ran')!r}, 'w')\n"})
    (release,) = load_releases(tmp_path / "cache", Path("suite"))
    assert sorted(release.project) == ["setup.py", "test_tiny.py", "tiny.py"]
    assert not (tmp_path / "ran").exists()
    (tmp_path / "index/tiny/tiny-1.0.tar.gz").unlink()
    assert load_releases(tmp_path / "cache", Path("suite")) == [release]


def test_an_archive_with_another_digest_is_not_kept(publish, sage, tmp_path):
    publish(sha256="0" * 64)
    assert "does not have the listed sha256" in sage("bench", "verify", *SUITE).err
    assert not (tmp_path / "cache/releases").exists()


@pytest.mark.slow
def test_the_grader_installs_a_pin_and_counts_no_skipped_test(publish, tmp_path):
    wheels = wheel_of("gear", "1.0", {"gear.py": "is_mapping = lambda value: True\n"})
    wheels |= wheel_of("gear", "2.0", {"gear.py": ""})
    tests = TESTS.replace("collections.Mapping", "dict")
    files = {"tiny.py": "from gear import is_mapping\n", "test_tiny.py": tests, "requirements.txt": "gear\n"}
    publish(files | {"requirements-test.txt": "a-linter-of-long-ago\n"}, wheels=wheels)
    (release,) = load_releases(tmp_path / "cache", Path("suite"))

    def graded(changes):
        changed = {name: text.encode() for name, text in changes.items()}
        return grade(release, release.project | changed, Settings(), tmp_path / "cache")

    pin = {"requirements.txt": "gear<2\n"}
    assert not graded({}).passed
    assert graded(pin).passed
    skipping = graded(pin | {"test_tiny.py": tests.replace("    def test_a", "    @unittest.skip('')\n    def test_a")})
    assert not skipping.passed
    assert skipping.tests_passed == 1


def test_the_grader_gives_a_release_its_own_metadata(publish, tmp_path):
    source = "from importlib.metadata import version\nis_mapping = lambda value: version('tiny') == '1.0'\n"
    files = {"tiny.py": source, "test_tiny.py": TESTS.replace("collections.Mapping", "dict")}
    publish(files | {"PKG-INFO": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n"})
    (release,) = load_releases(tmp_path / "cache", Path("suite"))
    assert grade(release, release.project, Settings(), tmp_path / "cache").passed


def test_pins_are_counted_apart_from_migrations():
    made = records(no_model="P P P F")
    made.setup = made.setup.model_copy(update={"suite": "releases"})
    counts = {"tests_passed": 5, "tests_wanted": 5}
    made.trials = [
        trial("t0", 1, "no-model", True, pins=[], **counts),
        trial("t1", 1, "no-model", True, pins=[], **counts),
        trial("t2", 1, "no-model", True, pins=["gear<2"], **counts),
        trial("t3", 1, "no-model", False, pins=["gear<2"], verified=True, tests_passed=4, tests_wanted=5),
    ]
    totals, each = tables.restorations(report_of(made), made)
    assert totals.rows == [["no-model", "2", "1", "1"]]
    assert [row[3] for row in each.rows] == ["migrated", "migrated", "pinned", "false success"]
    assert '"gear<2",4,5' in trials_csv(made)


def test_records_without_pins_claim_no_migration():
    (arm,) = report_of(records(no_model="P")).arms
    assert arm.passed
    assert arm.passed_without_pin == 0


def test_ten_releases_are_bundled():
    assert len(read_listings()) == 10
