"""A project is built by its own backend, which says what it requires and compiles its extensions."""

import shutil
from pathlib import Path

import pytest
from support import write
from support.scripted import edit, repair

pytestmark = pytest.mark.slow

HATCH = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n[project]\nversion = "1"\n'
SETUP = "from setuptools import Extension, setup\nsetup(name='shop', packages=['shop'], {})\n"
SHOP = {
    "shop/__init__.py": "RATE = 2\n",
    "tests/test_shop.py": "import shop\ndef test_rate():\n    assert shop.RATE == 2\n",
}
EXTENSION = """#include <Python.h>
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "_fast", NULL, -1, NULL};
PyMODINIT_FUNC PyInit__fast(void) {
    PyObject *made = PyModule_Create(&module);
    PyModule_AddIntConstant(made, "RATE", 2);
    return made;
}
"""
COMPILED = SHOP | {"setup.py": SETUP.format("ext_modules=[Extension('shop._fast', ['shop/fast.c'])]")}
needs_a_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")


@pytest.mark.parametrize("flags", [[], ["--command", "pytest"]])
def test_a_package_that_does_not_build_fails(sage, flags):
    write("p", SHOP | {"pyproject.toml": HATCH + 'name = "shop"\nreadme = "GONE.md"\n'})
    ran = sage("check", "p", "--json", *flags)
    assert (ran.code, "GONE.md" in ran.json["unmet"][0]) == (1, True)


def test_an_application_need_not_build(sage):
    write("p", SHOP | {"pyproject.toml": HATCH + 'name = "shop-api"\n', "config.py": "", "serve.py": "import shop\n"})
    ran = sage("check", "p", "--json")
    assert (ran.code, ran.json["gaps"]) == (0, [])


def test_what_setup_py_computes_is_installed_and_a_list_that_it_does_not_read_is_not(sage):
    files = {
        "setup.py": SETUP.format("install_requires=['xis'[::-1]]"),
        "requirements.txt": "six==0.0.1\n",
        "shop/__init__.py": "import six\nRATE = 2\n",
    }
    assert sage("check", write("p", SHOP | files), "--command", "pytest").code == 0


def test_a_computed_url_is_not_replaced_by_a_public_package(sage):
    setup = SETUP.format("install_requires=['six @ %s' % 'file:///private/six.zip']")
    ran = sage("check", write("p", SHOP | {"setup.py": setup}), "--json")
    assert (ran.code, "URL for six" in ran.out) == (1, True)


@needs_a_compiler
def test_an_extension_is_built_again_when_its_source_is_repaired(sage, endpoint):
    files = {"shop/fast.c": EXTENSION.replace("2);", "3);"), "shop/__init__.py": "from ._fast import RATE\n"}
    endpoint.script(feedback=repair(edit("3);", "2);", "shop/fast.c")))
    fixed = sage("fix", write("p", COMPILED | files), "--without", "older-releases", "--apply", "--json")
    assert (fixed.code, fixed.json["changed_files"]) == (0, ["shop/fast.c"])
    assert not list(Path("p").rglob("*.so"))


@needs_a_compiler
@pytest.mark.parametrize(("first_line", "exit_code"), [("int broken(;", 1), ("#include <absent_here.h>", 0)])
def test_code_that_does_not_compile_fails_unless_a_header_is_lacking(sage, first_line, exit_code):
    ran = sage("check", write("p", COMPILED | {"shop/fast.c": f"{first_line}\n{EXTENSION}"}), "--json")
    assert (ran.code, "shop/fast.c:1" in str(ran.json["unmet" if exit_code else "gaps"])) == (exit_code, True)
