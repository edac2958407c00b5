"""Dependency files as people write them. The samples are model-written."""

import configparser
from collections.abc import Mapping
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from packaging.requirements import Requirement

from sagecode.dependencies.manifests import Declared, bound_for_tests, edit_declared, read_declared, rewrite_unreadable
from sagecode.state.errors import InputError
from sagecode.state.sources import Sourcing
from sagecode.state.text import encode_like

TXT = "requirements.txt"
TOML = "pyproject.toml"


def project(files):
    return {path: content.encode() if isinstance(content, str) else content for path, content in files.items()}


def read(files, **options):
    return read_declared(project(files), **options)


def edit(files, add=(), remove=(), **options):
    return edit_declared(project(files), read(files, **options), add, remove)


def rewrite(files):
    return rewrite_unreadable(project(files), read(files))


CLEAN = "# café 上海\nFlask==2.2.2\nnumpy\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        CLEAN.encode("utf-32"),
        "Flask==2.2.2\nnumpy # 中文".encode("utf-16"),
        CLEAN.encode("cp1252", "ignore"),
        CLEAN.replace("\n", "\r"),
        "\n  Flask == 2.2.2\t# web\n\nnumpy \nnumpy",
        "Flask==2.2.2 \\\n  --hash=sha256:aa \\\n  --hash=sha256:bb\n  # via x\nnum\\\npy --hash sha256:cc\n",
    ],
)
def test_a_file_that_pip_accepts_reads_as_a_clean_one(content):
    assert replace(read({TXT: content}), sourcing=Sourcing()) == Declared([TXT], ["Flask==2.2.2", "numpy"])
    assert rewrite({TXT: content}) == {}


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (b"flask\r\n" + "numpy\r\n".encode("utf-16-le"), 2),
        (b"flask" + "numpy\r\n".encode("utf-16-le"), 2),
        (b"flask\r\n" + "numpy\r\n".encode("utf-16"), 2),
        ("flask\r\n".encode("utf-16") + b"numpy\r\n", 2),
        ("flask".encode("utf-16") + b"numpy\r\n", 2),
        (b"\xfe\xff" + "flask\r\n".encode("utf-16-be") + b"numpy\r\n", 2),
        ("flask\r\nnumpy\r\n".encode("utf-16-le"), 1),
        ("flask\r\nnumpy\r\n".encode("utf-16-be"), 1),
    ],
)
def test_mixed_or_unmarked_utf16_is_reported_and_repaired(content, line):
    declared = read({TXT: content})
    assert declared.requirements == ["flask", "numpy"]
    (fault,) = declared.unreadable
    assert fault.startswith(f"requirements.txt, line {line}: ") and "UTF-16" in fault
    assert rewrite({TXT: content}) == {TXT: "flask\r\nnumpy\r\n"}


@pytest.mark.parametrize(
    ("line", "repaired"),
    [
        ("pip install a b  # both", "a  # both\nb\n"),
        ("!python -m pip install -U 'a >= 1' b[x]", "a>=1\nb[x]\n"),
        ("numpy=1.26", "numpy==1.26\n"),
        ("numpy=>1.26", "numpy>=1.26\n"),
        ("numpy>=1.2 <2", "numpy>=1.2,<2\n"),
        ("numpy=1.26.4=py311h64a7726_0", "numpy==1.26.4\n"),
        ("rich=13.7.1=pypi_0", "rich==13.7.1\n"),
        ("matplotlib-base  3.8.4  py311h54ef318_0  conda-forge", "matplotlib==3.8.4\n"),
        ("openssl=3.0.13=h7f8727e_0", "# openssl=3.0.13=h7f8727e_0\n"),
        ("_libgcc_mutex=0.1=main", "# _libgcc_mutex=0.1=main\n"),
        ("Package Version\n------- -------\nnumpy   1.26", "numpy==1.26\n"),
        ("a[x,y]>=1,<2, b, 'c'", "a[x,y]>=1,<2\nb\nc\n"),
        ('"a==1",', "a==1\n"),
        ("```text\n- a\n* `b`\n3. \u201cc\u201d\n```", "a\nb\nc\n"),
        ("a\u00a0==\u00a01", "a == 1\n"),
        ("\u200bscikit\u2011learn", "scikit-learn\n"),
        ("numpy\0", "numpy\n"),
        ("\ufeff# second file", "# second file\n"),
        ("numpy#arrays", "numpy  #arrays\n"),
        ("six @ file:///tmp/build/80754af9/six_1644875935023/work", "six\n"),
        ("python==3.11", "# python==3.11\n"),
    ],
)
def test_a_slip_with_one_safe_reading_is_read_and_repaired(line, repaired):
    files = {TXT: f"first  # kept\n{line}\nlast >= 1"}
    expected = {TXT: f"first  # kept\n{repaired}last >= 1"}
    assert read(files).unreadable[0].startswith("requirements.txt, line 2: ")
    assert rewrite(files) == expected
    assert read(expected).unreadable == []
    assert read(files).requirements == read(expected).requirements


@pytest.mark.parametrize(
    "line",
    [
        "Install these first",
        "Requirements:",
        "import cv2",
        "numpy==",
        "a==1b==2",
        "--bogus",
        "-r",
        "pip install a -t x",
    ],
)
def test_a_line_that_takes_a_guess_is_reported_and_left_alone(line):
    files = {TXT: f"flask\n{line}\n"}
    assert read(files).requirements == ["flask"]
    assert [fault[:24] for fault in read(files).unreadable] == ["requirements.txt, line 2"]
    assert rewrite(files) == {}


@pytest.mark.parametrize(
    ("line", "python"),
    [
        ("python==3.11.4", "==3.11.*"),
        ("Python 3.9+", ">=3.9"),
        ("python>=3.9", ">=3.9"),
        ("python=3.12.1=h9_0", "==3.12.*"),
    ],
)
def test_a_python_line_sets_the_python_version(line, python):
    declared = read({TXT: f"{line}\npython-dateutil==2.9\npython3-openid\n"})
    assert (declared.python, declared.requirements) == (python, ["python-dateutil==2.9", "python3-openid"])


def test_urls_and_outside_paths_are_sources_and_credentials_are_never_echoed():
    lines = [
        "a @ https://me:SECRET@example.invalid/a.zip?token=SECRET",
        "-e git+https://SECRET@example.invalid/b.git@v1#egg=b",
        "git+https://me:SEC/RET@example.invalid/c.git",
        "mine @ file:///home/me/mine",
        "../sibling",
        "wheels/d-1-py3-none-any.whl",
        "-r https://example.invalid/SECRET/r.txt",
        "--index-url https://me:SECRET@example.invalid/simple",
        "see https://me:SECRET@example.invalid",
    ]
    declared = read({TXT: "\n".join(lines)})
    assert declared.requirements == ["a", "b", "c", "mine", "sibling", "d"]
    assert [source.location for source in declared.sourcing.sources] == [
        "https://****@example.invalid/a.zip?****",
        "git+https://****@example.invalid/b.git@v1",
        "git+https://****@example.invalid/c.git",
        "/home/me/mine",
        "../sibling",
        "./wheels/d-1-py3-none-any.whl",
        "https://****@example.invalid/simple",
    ]
    assert (len(declared.unsupported), len(declared.unreadable)) == (1, 1)
    assert "SEC" not in repr(declared)


def test_includes_are_followed_and_cycles_and_missing_files_reported():
    declared = read(
        {
            "Requirements.TXT": "-r deps/a.txt\n-c pins.txt\n--requirement=gone.txt\n-rdeps/b.txt\n",
            "deps/a.txt": "a\n-r b.txt\n",
            "deps/b.txt": "b\n-r a.txt\n",
            "pins.txt": "a<2\n",
        }
    )
    assert declared.sources == ["Requirements.TXT", "deps/a.txt", "deps/b.txt"]
    assert (declared.requirements, declared.constraints) == (["a", "b"], ["a<2"])
    assert declared.unreadable == [
        "deps/b.txt, line 2: `a.txt` ends up including itself.",
        "Requirements.TXT, line 3: the file `gone.txt` does not exist.",
    ]


def test_local_folders_bring_their_own_dependencies():
    declared = read(
        {
            TXT: "-e .[plot]\n./lib\n",
            TOML: '[project]\nname="app"\ndependencies=["a", "my_lib"]\noptional-dependencies={plot=["b"], x=["no"]}',
            "lib/setup.py": "from setuptools import setup\nsetup(name='my-lib', install_requires=['c'])",
        }
    )
    assert (declared.requirements, declared.local_paths) == (["a", "b", "c"], [".", "lib"])
    assert declared.sourcing.excluded == ["my-lib"]


def test_uv_sources_keep_a_name_from_the_index():
    sources = '[tool.uv.sources]\na={git="https://example.invalid/a"}\nb={workspace=true}\n'
    declared = read(
        {
            TOML: '[project]\ndependencies=["a", "b", "c"]\n' + sources,
            "libs/b/pyproject.toml": '[project]\nname="b"\ndependencies=["d"]',
        }
    )
    assert (declared.requirements, declared.local_paths) == (["a", "d", "c"], ["libs/b"])
    (source,) = declared.sourcing.sources
    assert (source.package, source.location) == ("a", "git+https://example.invalid/a")


def test_each_format_gives_way_to_the_one_before():
    files = {
        "main.py": '# /// script\n# dependencies = ["p0"]\n# ///\n',
        TOML: '[project]\ndependencies = ["p1"]',
        "setup.cfg": "[options]\ninstall_requires = p2",
        "setup.py": "NEEDS = ['p3']\nsetuptools.setup(install_requires=NEEDS)",
        TXT: "p4",
        "requirements/base.txt": "p5",
        "Pipfile": '[packages]\np6 = "*"',
        "environment.yml": "dependencies:\n- pip: [p7]",
    }
    for index, path in enumerate(list(files)):
        declared = read(files, script="main.py")
        assert (declared.sources, declared.requirements) == ([path], [f"p{index}"])
        del files[path]


def test_settings_and_computed_lists_declare_nothing():
    declared = read({TOML: "[tool.ruff]\n", "setup.cfg": "[flake8]\n", "setup.py": "setup(install_requires=f())"})
    assert declared.sources == []


def test_an_empty_list_counts_only_when_no_file_has_more():
    assert read({TXT: "# none\n"}).sources == [TXT]
    assert read({TXT: "", TOML: '[project]\ndependencies = ["a"]'}).sources == [TOML]


def test_dynamic_dependencies_come_from_the_file_they_name():
    toml = '[project]\nrequires-python=">=3.10"\ndynamic=["dependencies"]\n[tool.setuptools.dynamic]\n'
    files = {TOML: toml + 'dependencies={file=["needs.in"]}', "needs.in": "a\n"}
    assert read(files) == Declared(["needs.in"], ["a"], python=">=3.10")
    assert edit(files, ["b"]) == {"needs.in": "a\nb\n"}


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ('"^1.2.3"', "a>=1.2.3,<2"),
        ('"^0.2.3"', "a>=0.2.3,<0.3"),
        ('"^0.0"', "a>=0.0,<0.1"),
        ('"~1.2.3"', "a>=1.2.3,<1.3"),
        ('"~1"', "a>=1,<2"),
        ('"1.2.*"', "a==1.2.*"),
        ('">= 1.2 < 1.5"', "a>=1.2,<1.5"),
        ('"^2 || ^1"', "a>=1,<3"),
        ('"^1.2 || ^4"', "a>=1.2,<5,!=2.*,!=3.*"),
        ('"~2.7 || ^3.5"', "a>=3.5,<4"),
        ('"1.5"', "a==1.5"),
        ('{version="*", extras=["x"], python="<3.12"}', "a[x]; python_version<'3.12'"),
    ],
)
def test_poetry_constraints_become_pep_440(value, expected):
    toml = f'[tool.poetry.dependencies]\npython = "^3.10"\na = {value}\nb = {{version="*", optional=true}}'
    assert read({TOML: toml}) == Declared([TOML], [str(Requirement(expected))], python=">=3.10,<4")


def test_tests_add_their_files_and_groups_and_dev_only_without_a_test_group():
    main = '[project]\nname="app"\ndependencies=["a"]\n[dependency-groups]\ndev=["ruff"]\n'
    test = (
        'Test=["pytest", {include-group="cov"}, "app[x]"]\ncov=["coverage"]\n[project.optional-dependencies]\nx=["b"]'
    )
    assert read({TOML: main + test}).requirements == ["a"]
    assert read({TOML: main + test}, with_tests=True).requirements == ["a", "pytest", "coverage", "b"]
    assert read({TOML: main, "requirements-dev.txt": "c"}, with_tests=True).requirements == ["a", "c", "ruff"]


def test_broken_toml_names_its_line_keeps_a_best_reading_and_is_not_edited():
    files = {TOML: '[project]\ndependencies = [\n  "a"\n  "b>=1",\n]\n'}
    assert read(files).requirements == ["a", "b>=1"]
    assert read(files).unreadable[0].startswith("pyproject.toml, line 4: this is not valid TOML")
    with pytest.raises(InputError, match=r"pyproject\.toml"):
        edit(files, ["c"])


def test_an_invisible_character_in_toml_is_named():
    assert read({TOML: '[project]\nname\u00a0= "x"\n'}).unreadable == [
        "pyproject.toml, line 2: this is not valid TOML (it holds the invisible character U+00A0)."
    ]


def test_poetry_alternatives_for_one_name_go_together():
    head = "[tool.poetry.dependencies]\n"
    files = {TOML: head + 'a = [{version="1", python="<3.9"}, {version="2", python=">=3.9"}]\nb = "*"\n'}
    assert edit(files, [], ["a"]) == {TOML: head + 'b = "*"\n'}
    assert edit(files, ["c"], ["a"]) == {TOML: head + 'c = "*"\nb = "*"\n'}


def test_only_dependency_files_are_read():
    class Lazy(Mapping):
        def __iter__(self):
            return iter([TXT, *(f"src/m{number}.py" for number in range(2000))])

        def __len__(self):
            return 2001

        def __getitem__(self, path):
            assert path == TXT
            return b"a\n"

    assert edit_declared(Lazy(), read_declared(Lazy(), with_tests=True), ["b"], []) == {TXT: "a\nb\n"}


@pytest.mark.parametrize(
    ("path", "before", "add", "remove", "after"),
    [
        (
            TXT,
            "A_b[x]==1 ; os_name=='posix'  # why\nc",
            ["a-b<3,>=2"],
            [],
            'A_b[x]>=2,<3; os_name == "posix"  # why\nc',
        ),
        (TXT, "a==1 \\\n  --hash=sha256:aa\n  # via b\n", ["a==2"], [], "a==2\n  # via b\n"),
        (TXT, "sklearn  # ml\nb\n", ["scikit-learn"], ["sklearn==0.0"], "scikit-learn  # ml\nb\n"),
        (TXT, "a==1\nb\na==2\n", ["a>=2"], [], "a>=2\nb\n"),
        (TXT, "a==1;os_name=='nt'\na==2\n", ["a==3;os_name=='nt'"], [], 'a==3; os_name == "nt"\na==2\n'),
        (
            TXT,
            "a==1;python_version<'3'\na==3;python_version>='3'\n",
            ["a<3"],
            [],
            "a==1;python_version<'3'\na<3; python_version >= \"3\"\n",
        ),
        (TXT, "a==1;os_name=='nt'\n", ["a>2"], [], "a==1;os_name=='nt'\na>2; os_name != \"nt\"\n"),
        ("setup.py", "setuptools.setup()", ["a"], [], 'setuptools.setup(install_requires=["a"])'),
        (
            "setup.cfg",
            "[metadata]\nname = x\n",
            ["a"],
            [],
            "[metadata]\nname = x\n\n[options]\ninstall_requires =\n    a\n",
        ),
        (
            "setup.cfg",
            "[options]\npackages = x\n\n[metadata]\nname = x\n",
            ["a"],
            [],
            "[options]\npackages = x\ninstall_requires =\n    a\n\n[metadata]\nname = x\n",
        ),
        ("setup.py", "k={'name':'x'};setup(**k)", ["a"], [], "k={'name':'x'};setup(**k, install_requires=[\"a\"])"),
        (TXT, "pip install a b\n", ["b<2"], [], "a\nb<2\n"),
        (TXT, "a \\\n", ["b"], [], "a \\\n\nb\n"),
        (TXT, "", ["a>1", "a<3"], [], "a>1,<3\n"),
        (
            TOML,
            '[project]\nname = "x"\n\n[tool.y]\n',
            ["a"],
            [],
            '[project]\nname = "x"\ndependencies = ["a"]\n\n[tool.y]\n',
        ),
        (TOML, "[project]\ndependencies = ['a']", ["b"], [], "[project]\ndependencies = ['a', 'b']"),
        ("Pipfile", '[packages]\nx = "*"  # ml\nb = "*"\n', ["y.z"], ["x"], '[packages]\n"y.z" = "*"  # ml\nb = "*"\n'),
        (
            TOML,
            '[tool.poetry.dependencies]\na = { version = "^1", extras = ["x"] }  # why\n',
            ["a>=2"],
            [],
            '[tool.poetry.dependencies]\na = { version = ">=2", extras = ["x"] }  # why\n',
        ),
        ("setup.py", "é=1;setup(install_requires=('a', 'b'))", [], ["b"], "é=1;setup(install_requires=('a',))"),
        ("setup.py", "setup(install_requires=[])", ["a", "b"], [], 'setup(install_requires=["a", "b"])'),
        (
            "setup.cfg",
            "[options]\ninstall_requires = a; b\n",
            ["c"],
            [],
            "[options]\ninstall_requires =\n    a\n    b\n    c\n",
        ),
    ],
)
def test_an_edit_changes_only_its_entry(path, before, add, remove, after):
    assert edit({path: before}, add, remove) == {path: after}


def test_an_edit_goes_to_the_file_that_holds_the_entry():
    files = {TXT: "-r base.txt\n-c pins.txt\n", "base.txt": "a==1\n", "pins.txt": "a<2\nb<2\n"}
    assert edit(files, ["a==1.5", "c"]) == {TXT: files[TXT] + "c\n", "base.txt": "a==1.5\n"}
    assert edit(files, [], ["b<2"]) == {"pins.txt": "a<2\n"}
    assert edit(files, ["a==1"], ["b", "unknown"]) == {}


def test_a_project_without_sources_gets_a_requirements_file():
    assert edit({}, ["a>=1", "b"]) == {TXT: "a>=1\nb\n"}
    assert edit({}, [], ["a"]) == {}


@pytest.mark.parametrize("text", ["--index-url x", "a @ https://example.invalid/a.zip", "a\n-e .", "../a", "a.whl"])
def test_only_a_plain_requirement_can_be_added(text):
    with pytest.raises(InputError, match="cannot be added"):
        edit({TXT: "a\n"}, [text])


LAYOUTS = [
    (TXT, "# top\n", "{name}{range}{comment}\n", "\n# end\n"),
    (
        TOML,
        "[project]\ndependencies = [ # top\n",
        '    "{name}{range}",{comment}\n',
        "    # last\n]\n\n[tool.x]\ny = 1\n",
    ),
    (TOML, "[project]\ndependencies = [\n", "\t# about\n\t'{name}{range}',{comment}\n\n", "]\n"),
    (TOML, '[tool.poetry.dependencies]\npython = "^3.9"\n', '{name} = "{star}"{comment}\n', "\n# end\n[tool.x]\n"),
    ("Pipfile", "[packages]\n", '{name} = "{star}"{comment}\n', "\n[dev-packages]\n"),
    ("main.py", "# /// script\n#\n# dependencies = [\n", '#   "{name}{range}",{comment}\n', "# ]\n# ///\nprint()\n"),
    ("setup.cfg", "[options]\ninstall_requires =\n", "\t{name}{range}{comment}\n", "# end\nzip_safe = no\n"),
    ("setup.py", "NEEDS = [\n", "    '{name}{range}',{comment}\n", "]\nsetup(install_requires=NEEDS)\n"),
]
NAMES = st.sampled_from(["pkg-a", "pkg-b", "pkg-c", "pkg-d", "pkg-e"])
RANGES = st.sampled_from(["", "==1.2", ">=1,<3"])


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout[0])
@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(
    entries=st.dictionaries(NAMES, st.tuples(RANGES, st.sampled_from(["", "  # café"])), min_size=1),
    add=st.dictionaries(NAMES, RANGES | st.just("[x]>=2; os_name != 'nt'"), max_size=3),
    remove=st.sets(NAMES, max_size=3),
    newline=st.sampled_from(["\n", "\r\n"]),
    finished=st.booleans(),
)
def test_an_edit_reads_back_and_leaves_other_lines_alone(layout, entries, add, remove, newline, finished):
    path, head, row, foot = layout
    rows = [row.format(name=name, range=r, star=r or "*", comment=comment) for name, (r, comment) in entries.items()]
    before = (head + "".join(rows) + (foot if finished else foot[:-1])).replace("\n", newline).encode()
    edited = edit({path: before}, [name + r for name, r in add.items()], sorted(remove), script="main.py")
    after = encode_like(before, edited[path]) if edited else before

    expected = {name: r for name, (r, _) in entries.items() if name not in remove} | add
    declared = read({path: after}, script="main.py")
    assert sorted(declared.requirements) == sorted(str(Requirement(name + r)) for name, r in expected.items())
    assert declared.unreadable == []

    def others(content):
        return [line for line in content.splitlines() if not any(name.encode() in line for name in {*add, *remove})]

    assert others(after) == others(before)
    assert after.endswith(b"\n") == before.endswith(b"\n")
    for name in add.keys() & entries.keys():
        assert next(line for line in after.decode().splitlines() if name in line).endswith(entries[name][1])
    if path == "setup.cfg":
        configparser.ConfigParser().read_string(after.decode())


def test_a_packages_metadata_comes_before_a_freeze_and_a_pin_goes_into_both():
    files = {"setup.py": "setup(name='x', install_requires=['a'])", TXT: "a==3.0\nb==1.0\nsphinx==1\n"}
    assert read(files).requirements == ["a"]
    assert edit(files, ["a<3", "b<2"]) == {
        "setup.py": "setup(name='x', install_requires=['a<3', 'b<2'])",
        TXT: "a<3\nb==1.0\nsphinx==1\n",
    }


def test_what_the_tests_use_is_still_taken_from_a_freeze():
    files = {
        "setup.py": "setup(name='x', install_requires=['a'])",
        TXT: "a==1\nhelper==2\npytest-mock\nsphinx",
        "requirements-dev.txt": "-r requirements.txt\nc",
        "tests/test_x.py": "import a, helper",
    }
    assert read(files, with_tests=True).requirements == ["a", "helper==2", "pytest-mock", "c"]


def test_a_package_that_lists_nothing_gains_a_list_unless_it_lives_on_its_requirements_file():
    files = {"setup.py": "setup(\n    name='x',\n)\n", TXT: "a==1\n", "x.py": ""}
    assert edit(files, ["b"]) == {"setup.py": "setup(\n    install_requires=[\"b\"],\n    name='x',\n)\n"}
    assert edit(files | {"x.py": "import a"}, ["b"]) == {TXT: "a==1\nb\n"}


def test_an_addition_to_setup_py_does_not_lose_track_of_a_later_entry():
    files = {"setup.py": "setup(install_requires=['a'], tests_require=['b'])"}
    edited = edit(files, ["c", "b<2"], with_tests=True)
    assert edited == {"setup.py": "setup(install_requires=['a', 'c'], tests_require=['b<2'])"}


def test_of_condas_packages_only_the_well_known_ones_that_are_imported_count():
    text = "dependencies:\n  - python=3.10\n  - conda-forge::numpy=1.26\n  - cudatoolkit\n  - pip:\n    - a==1 # why\n"
    files = {"environment.yml": text, "main.py": "import numpy, cudatoolkit"}
    assert (read(files).requirements, read(files).python) == (["numpy==1.26.*", "a==1"], "==3.10.*")
    assert read(files).notes == ["environment.yml, line 4: SAGE does not use conda, and leaves out cudatoolkit."]
    assert edit(files, ["a<3", "b"]) == {"environment.yml": text.replace("a==1", "a<3") + "    - b\n"}


@pytest.mark.parametrize(
    ("tail", "others", "expected"),
    [
        ('[dependency-groups]\ntests = ["b"]\n', {}, 'tests = ["b", "a<2"]'),
        ('[project.optional-dependencies]\ndev = ["a"]\n', {}, 'dev = ["a<2"]'),
        ('[tool.poetry.group.test.dependencies]\nb = "*"\n', {}, 'b = "*"\na = "<2"'),
        ("", {"requirements-dev.txt": "a\nb\n"}, "a<2\nb\n"),
        ("", {}, "a<2\n"),
    ],
)
def test_a_bound_for_the_tests_leaves_the_main_entry_alone(tail, others, expected):
    files = {TOML: f'[project]\ndependencies = ["a>=1"]\n{tail}'} | others
    edited = bound_for_tests(project(files), ["a<2"], [])
    assert [expected in text for text in edited.values()] == [True]
    assert read(files | edited).requirements == ["a>=1"]
    assert "a<2" in read(files | edited, with_tests=True).requirements


@pytest.mark.parametrize(
    ("setup", "after"),
    [
        ("setup(install_requires=f())", 'setup(install_requires=f() + ["b"])'),
        ("setup(install_requires='a')", """setup(install_requires=['a', "b"])"""),
        (
            "setup(name='x',\n      zip_safe=False)",
            "setup(name='x',\n      install_requires=[\"b\"],\n      zip_safe=False)",
        ),
    ],
)
def test_setup_py_gains_a_requirement_however_it_makes_its_list(setup, after):
    declared = Declared(sources=["setup.py"], is_from_the_backend=True)
    assert edit_declared(project({"setup.py": setup}), declared, ["b"], []) == {"setup.py": after}
