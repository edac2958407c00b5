"""Renames and moves through the syntax tree, on made-up libraries, and the lessons drawn from them."""

import subprocess
import sys

import pytest

from sagecode.repair.rules.advice import suggestions
from sagecode.source.generalising import generalise
from sagecode.source.rewriting import rewritten
from sagecode.source.source import Source
from sagecode.state.execution import Frame
from sagecode.state.lesson import Rewrite
from sagecode.state.project import Project
from sagecode.workspace.files import ProjectFiles


class NoUserFiles:
    def tree(self, digest):
        return {}


def apply(before, after, files, line=2):
    project = ProjectFiles(Project(files=files), NoUserFiles())
    return files | rewritten(project, Rewrite(before=before, after=after), Frame(path="a.py", line=line), True, [])


@pytest.mark.parametrize(
    ("before", "after", "source", "expected"),
    [
        (
            "lib.old",
            "lib.new",
            "import lib as L\né = L.old(L.old)  # L.old\n",
            "import lib as L\né = L.new(L.new)  # L.old\n",
        ),
        ("lib.old", "lib.new", "from lib import a, old\nold('old')\n", "from lib import a, new\nnew('old')\n"),
        ("lib.old", "lib.new", "from lib import old\n", "from lib import new as old\n"),
        ("lib.a.f", "lib.b.f", "from lib.a import f, g\nf(g)\n", "from lib.a import g\nfrom lib.b import f\nf(g)\n"),
        ("lib.a", "lib.b", "from lib.a import f\nf()\n", "from lib.b import f\nf()\n"),
        ("lib.float", "float", "import lib\nlib.float(1)\n", "float(1)\n"),
        ("_0.getSize()", "_0.size", "x = f()\n(x or y).getSize()\n", "x = f()\n(x or y).size\n"),
        (
            "_0.save(*_rest, eol=_1)",
            "_0.save(*_rest, newline=_1)",
            "x = f()\nx.save(\n    'a',  # why\n    eol='',\n    z=1,\n)\n",
            "x = f()\nx.save(\n    'a',  # why\n    newline='',\n    z=1,\n)\n",
        ),
        (
            "lib.f(*_rest, k=False)",
            "lib.g(*_rest)",
            "import lib\nlib.f(1, k=False)\nlib.f(k=True)\n",
            "import lib\nlib.g(1)\nlib.f(k=True)\n",
        ),
        (
            "_0.every('M', *_rest)",
            "_0.every('ME', *_rest)",
            'sex = "M"\nx.every("M", "M")\n',
            'sex = "M"\nx.every("ME", "M")\n',
        ),
        ("_0.append(_1)", "_0.extend(_1)", "a.append(1)\nb.append(2)\n", "a.append(1)\nb.extend(2)\n"),
        ("_0.ix[_1]", "_0.loc[_1]", "d = 1\nd.ix[1:2, d.ix[0]]\n", "d = 1\nd.loc[1:2, d.loc[0]]\n"),
        ("_0.value", "_0", "\x0c\na.value = b.value\n", "\x0c\na.value = b\n"),
        ("lib.f", "lib.g", "from lib import f\nclass A:\n    f = f\n", "from lib import g as f\nclass A:\n    f = f\n"),
        (
            "lib.f",
            "lib.g",
            "import lib\n\x0c\nif x :\n\ty = 1 + \\\n  2 \n\x0c\n  # odd\nlib.f",
            "import lib\n\x0c\nif x :\n\ty = 1 + \\\n  2 \n\x0c\n  # odd\nlib.g",
        ),
        (
            "_0.decode(*_rest)",
            "_0",
            "x = 1\nprint((a or b).decode(encoding='x').upper())\n",
            "x = 1\nprint((a or b).upper())\n",
        ),
        (
            "_0.stack(*_rest)",
            "lib.stack(_0, *_rest)",
            "x = 1\nx.stack(y.stack(1), k=2)\n",
            "import lib\nx = 1\nlib.stack(x, lib.stack(y, 1), k=2)\n",
        ),
        (
            "_0.push(_1)",
            "lib.join([_0, _1])",
            "import lib\nx = x.push(y, flat=True)\n",
            "import lib\nx = lib.join([x, y], flat=True)\n",
        ),
        (
            "lib.f(*_rest)",
            "lib.f(*_rest, k=1)",
            "import lib\nlib.f(\n    a,  # why\n)\nlib.f(n for n in a)\nlib.f(k=2)\nlib.f()\n",
            "import lib\nlib.f(\n    a,  # why\n    k=1,\n)\nlib.f((n for n in a), k=1)\nlib.f(k=2)\nlib.f(k=1)\n",
        ),
        ("lib.f(*_rest)", "lib.f(*_rest).value", "import lib\nlib.f(1, k=2)\n", "import lib\nlib.f(1, k=2).value\n"),
        (
            "lib.f(_0)",
            "_0 + 1",
            "from lib import f\ny = 2 * f(x)\nf(x, k=1)\n",
            "from lib import f\ny = 2 * (x + 1)\nf(x, k=1)\n",
        ),
        (
            "_0.fill(_1, inplace=True)",
            "_0 = _0.fill(_1)",
            "x = 1\nt[c].fill(0, inplace=True, n=2)  # why\n",
            "x = 1\nt[c] = t[c].fill(0, n=2)  # why\n",
        ),
        (
            "lib.old",
            "lib.new",
            "from lib import old\nold()\ndef f(old):\n    old(old=1)\n",
            "from lib import new\nnew()\ndef f(old):\n    old(old=1)\n",
        ),
        ("lib.old", "lib.new", "from lib import old\nnew = old()\n", "from lib import new as old\nnew = old()\n"),
        (
            "lib.old",
            "lib.new",
            "from lib import old\n__all__ = ['old']\nold()\n",
            "from lib import new as old\n__all__ = ['old']\nold()\n",
        ),
        (
            "lib.old",
            "other.new",
            "try:\n    from lib import old\nexcept ImportError:\n    old = None\nold()\n",
            "try:\n    from other import new as old\nexcept ImportError:\n    old = None\nold()\n",
        ),
        (
            "lib.f",
            "other.f",
            "def g():\n    # late\n    import lib\n    return lib.f()\n",
            "def g():\n    # late\n    import other\n    return other.f()\n",
        ),
        (
            "lib.f",
            "other.f",
            "from lib import (\n    a,  # why\n    f,\n)\nf(a)\n",
            "from lib import (\n    a,  # why\n)\nfrom other import f\nf(a)\n",
        ),
        ("lib.OLD", "lib.Kind.NEW", "from lib import OLD\nprint(OLD)\n", "from lib import Kind\nprint(Kind.NEW)\n"),
        ("lib.a", "lib.b", "import lib.a\nlib.a.f()\n", "import lib.b\nlib.b.f()\n"),
        (
            "helper",
            "app.helper",
            "import os, helper\nhelper.f(os)\n",
            "import os\nfrom app import helper\nhelper.f(os)\n",
        ),
        ("lib.lib.utc()", "lib.lib.now(lib.UTC)", "import lib\nlib.lib.utc()\n", "import lib\nlib.lib.now(lib.UTC)\n"),
    ],
)
def test_a_rewrite_changes_each_use_and_nothing_else(before, after, source, expected):
    assert apply(before, after, {"a.py": source}) == {"a.py": expected}


def test_other_files_are_rewritten_but_not_the_projects_own_names():
    files = {
        "a.py": "import lib\nlib.old()\n",
        "b.py": "from lib import old as o\no()\n",
        "c.py": "def old():\n    old()\n",
    }
    changed = apply("lib.old", "lib.new", files)
    assert (changed["b.py"], changed["c.py"]) == ("from lib import new as o\no()\n", files["c.py"])
    files = {"a.py": "x = f()\nx.addPage()\n", "b.py": "class B:\n    def addPage(self):\n        self.addPage()\n"}
    assert apply("_0.addPage", "_0.add_page", files) == files | {"a.py": "x = f()\nx.add_page()\n"}


def test_a_name_that_another_file_imports_from_here_stays():
    files = {"a.py": "x = 1\nfrom lib import old\nold()\n", "b.py": "from a import old\nold()\n"}
    assert apply("lib.old", "lib.new", files) == files | {"a.py": "x = 1\nfrom lib import new as old\nold()\n"}


@pytest.mark.parametrize(
    ("message", "named"),
    [
        ("`old` is deprecated. Use `new` instead.", [("new", True)]),
        ("'X' is no longer supported, please use 'XE' instead", [("XE", True)]),
        ("old has been renamed to new_name.", [("new_name", True)]),
        ("OLD is deprecated. Use NEW or Kind.NEW instead.", [("NEW", False), ("Kind.NEW", False)]),
        (
            "It is deprecated in favor of lib.other.thing(); see https://example.org/a_b.html",
            [("lib.other.thing", True)],
        ),
        ("Do not use `old`. It will be removed.", []),
    ],
)
def test_a_message_names_its_replacement(message, named):
    assert [(found.text, found.certain) for found in suggestions(message)] == named


@pytest.mark.parametrize(
    ("old", "new", "lesson"),
    [
        ("t = L.old(mine, 'secret') * 3", "t = L.new(mine, 'secret') * 3", "lib.old -> lib.new"),
        ("print(rows.sortBy(key))", "print(rows.sort_by(key))", "_0.sortBy -> _0.sort_by"),
        ("c.run('secret', k=2)", "c.run(L.text('secret'), k=2)", "_0.run(_1) -> _0.run(lib.text(_1))"),
        ("t[c].fill(v, inplace=True)", "t[c] = t[c].fill(v)", "_0.fill(_1, inplace=True) -> _0 = _0.fill(_1)"),
        ("x = L.f(a)", "x = L.f(b)", "None"),
        ("x = L.f(a)", "x = helper(a)", "None"),
    ],
)
def test_a_lesson_keeps_the_librarys_names_and_blanks_the_projects(old, new, lesson):
    before, after = (Source(f"import lib as L\n{line}\n") for line in (old, new))
    assert str(generalise(before, after, 2, set())) == lesson


def test_the_rewriting_libraries_are_loaded_only_for_a_rewrite():
    code = "import sys, sagecode.repair.proposals; print({'libcst', 'fissix'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_moved_name_joins_a_neighbouring_import_but_crosses_no_code():
    source = "from lib import a, old\nfrom other import b\nold(a, b)\n"
    joined = "from lib import a\nfrom other import b, old\nold(a, b)\n"
    assert apply("lib.old", "other.old", {"a.py": source}) == {"a.py": joined}
    source = "from lib import old\nfrom other import b\nold(b)\n"
    assert apply("lib.old", "other.old", {"a.py": source}) == {"a.py": "from other import b, old\nold(b)\n"}
    source = "from lib import old\nold()\nfrom other import b\n"
    assert apply("lib.old", "other.old", {"a.py": source}) == {"a.py": source.replace("lib", "other")}
