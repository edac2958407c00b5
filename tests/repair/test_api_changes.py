"""Migrations from what the inspector finds in the two releases of a made-up library."""

import os

import pytest
from support import contents, write
from support.scripted import edit, repair
from support.wheels import index_of, wheel_of

from sagecode.repair.rules.advice import quoted_code, settings_in
from sagecode.repair.rules.calls import Shape, calls_at
from sagecode.repair.rules.forms import forwarded_to, inlined, quoted_form
from sagecode.source.source import Source
from sagecode.state.api import ApiChange, Parameter

KEPT = """
from urllib.parse import unquote

class Fine: weight = 2
def weigh(item): return len(item)
def stamps(): return 0
"""
OLD = """
import warnings
from shlex import quote as wrap

AIR = EXPRESS = 1
SMALL = 1

def stamp(text): return text.upper()

def price(grams, scale=None, zone="home"):
    if scale is None:
        warnings.warn("give a scale")
        scale = Fine
    return grams * scale.weight, zone

def sizes(items, as_list=None):
    if as_list is None:
        warnings.warn("The default will change. Pass as_list=True to keep it.", FutureWarning)
    return [len(items)]

class Sack:
    items = ["ab", "c"]
    def getItem(self, index): return self.items[index]
"""
NEW = """
AIR = SMALL = 1
LEAST, MOST = 1, 500

def __getattr__(name):
    if name == "TOP":
        raise AttributeError("TOP is gone. Use `madeuppost.LEAST` or `madeuppost.MOST`.")
    raise AttributeError(f"module 'madeuppost' has no attribute '{name}'")

def price(grams, scale, *, zone="home"): return grams * scale.weight, zone
def sizes(items, as_list=False): return [len(items)] if as_list else len(items)

class Sack:
    items = ["ab", "c"]
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes a script that uses the library."""
    wheels = wheel_of("madeuppost", "1.0", {"madeuppost/__init__.py": KEPT + OLD})
    newer = {"madeuppost/__init__.py": KEPT + NEW, "madeuppost/report.py": "print('a report on import')"}
    wheels |= wheel_of("madeuppost", "2.0", newer)
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)  # the index in this folder is the only one, and it gives no dates
    monkeypatch.setenv("SAGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_DEFAULT_INDEX", index_of(tmp_path / "index", wheels).as_uri())
    return lambda code: write(
        "p", {"main.py": f"import madeuppost as post\n{code}", "requirements.txt": "madeuppost\n"}
    )


@pytest.mark.slow
def test_each_kind_of_change_is_migrated_without_a_pin(sage, project):
    lines = {
        "print(post.EXPRESS)": "print(post.AIR)",
        "print(post.wrap('a b'))": "print(shlex.quote('a b'))",
        "print(post.Sack().getItem(1))": "print(post.Sack().items[1])",
        "print(post.price(3, zone='far'))": "print(post.price(3, zone='far', scale=post.Fine))",
        "found = post.sizes('abc')": "found = post.sizes('abc', as_list=True)",
        "print(found[0])": "print(found[0])",
    }
    ran = sage("fix", project("\n".join(lines)), "--no-model", "--apply")
    assert ran.code == 0, ran.said
    assert contents("p")["main.py"].decode().split("\n")[2:] == list(lines.values())
    assert contents("p")["requirements.txt"] == b"madeuppost\n"


@pytest.mark.slow
def test_what_nothing_replaces_goes_to_the_model_with_its_source(sage, project, endpoint):
    endpoint.script(feedback=repair())
    ran = sage("fix", project("shout = post.stamp\nprint(shout('a'), 1)"), "--max-iterations", "2")
    assert "madeuppost.stamp is gone; it was a function in madeuppost 1.0" in endpoint.seen[0].prompt
    assert "return text.upper()" in endpoint.seen[0].prompt
    assert "post.stamps" not in ran.said


def test_what_the_probe_imports_does_not_print(sage, project):
    ran = sage("check", project("print('mine')\npost.stamp"))
    assert "has no attribute 'stamp'" in ran.out
    assert "a report on import" not in ran.said


@pytest.mark.slow
def test_an_old_signature_is_not_applied_to_a_call_that_the_model_wrote(sage, project, endpoint):
    endpoint.script(feedback=[repair(edit("shout = post.stamp", "post.price(3, post.Fine, 'far')")), repair()])
    ran = sage("fix", project("shout = post.stamp\nprint(1)"), "--max-iterations", "3")
    assert "takes 2 positional arguments" in ran.said
    assert "changed signature" not in ran.said


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "is_repaired"),
    [
        ("def limit():\n    return post.TOP\n", True),
        ("UNUSED = post.TOP\ndef limit():\n    return 500\n", False),
    ],
)
def test_of_several_advised_names_one_is_tried_only_where_a_test_can_tell(sage, project, code, is_repaired):
    test = "import unittest, main\nclass T(unittest.TestCase):\n    def test_it(self): assert main.limit() == 500\n"
    write(project(code), {"test_it.py": test})
    ran = sage("fix", "p", "--no-model", "--command", "python -m unittest", "--without", "older-releases", "--json")
    assert (ran.code == 0, "post.MOST" in ran.json["diff"]) == (is_repaired, is_repaired)
    assert "LEAST" not in ran.json["diff"]


@pytest.mark.slow
def test_imp_comes_from_its_backport(sage):
    files = {"main.py": "import imp\nprint(imp.load_source('a', 'a.py').N)\n", "a.py": "N = 7\n"}
    assert sage("fix", write("p", files), "--no-model", "--apply", "--python", "3.12").code == 0
    assert contents("p")["requirements.txt"].startswith(b"zombie-imp")


def shim(source):
    parameters = [Parameter(name="a", kind="positional"), Parameter(name="b", kind="positional", default="None")]
    uses = {"new": "lib.new", "_inner": "lib._inner"}
    return ApiChange(name="lib.old", status="gone", source=source, uses=uses, old_parameters=parameters)


@pytest.mark.parametrize(
    ("body", "forwarded", "form"),
    [
        ("warn('old')\n return new(a, b=b)", "lib.new", "lib.new(_1, b=None)"),
        ("return new(b, a)", None, "lib.new(None, _1)"),
        ("if b is None:\n  b = 2\n return a.item(b)", None, "_1.item(2)"),
        ("return a * a", None, None),
        ("return _inner(a, b)", None, None),
        ("if a:\n  return 0\n return new(a, b)", None, None),
    ],
)
def test_a_body_is_written_out_only_where_that_does_the_same(body, forwarded, form):
    change = shim(f"def old(a, b=None):\n {body}")
    assert forwarded_to(change) == forwarded
    assert inlined(change, Shape("lib.old", ("_1",), ())) == form


@pytest.mark.parametrize(
    ("message", "holes", "forms"),
    [
        ("numPages is deprecated. Use len(reader.pages) instead.", ["_0"], ["len(_0.pages)"]),
        ("Use `book[name]` instead.", ["_0", "_1"], ["_0[_1]"]),
        ("Use 'isinstance(obj, Response)' instead.", ["_1"], [None]),
    ],
)
def test_a_quoted_call_takes_the_old_arguments(message, holes, forms):
    assert [quoted_form(text, holes, {}, {}) for text in quoted_code(message)] == forms


def test_what_a_relative_import_brings_is_in_no_pattern():
    assert quoted_form("isinstance(obj, Response)", ["_1"], {"Response": ".wrappers.Response"}, {}) is None
    assert calls_at(Source("from .tools import f\nf(1)\n"), 2) == []


def test_a_new_name_is_not_taken_for_a_keyword():
    assert settings_in("isAlive() is deprecated, use is_alive() instead") == []
    assert settings_in("Pass observed=False to keep this.") == [("observed", "False")]
