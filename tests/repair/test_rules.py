"""Repairs that need no model."""

import re
import sys

import pytest
from support import contents, write


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("requirements.txt", "# mine\r\nsix  # old\r\n", "# mine\r\nsix  # old\r\nPyYAML\r\n"),
        (
            "pyproject.toml",
            '[project]\nname = "p"  # mine\ndependencies = ["six"]\n',
            '[project]\nname = "p"  # mine\ndependencies = ["six", "PyYAML"]\n',
        ),
    ],
)
def test_a_missing_dependency_goes_into_the_projects_own_file(sage, name, before, after):
    write("p", {"main.py": "import six, yaml\nprint(1)", name: before})
    assert sage("fix", "p", "--no-model", "--apply").code == 0
    assert contents("p")[name].decode() == after


@pytest.mark.parametrize(
    "line", ["print(statistics.meen([1, 2, 6]))", "print(statistics.mean([1, 2, 6], exact=True))", "print(lenn('abc'))"]
)
def test_no_rule_tries_a_similar_name_or_drops_a_keyword(sage, line):
    write("p", {"main.py": f"import statistics\n{line}"})
    ran = sage("fix", "p", "--no-model", "--expect-output", "3", "--without", "older-releases", "--json")
    assert (ran.code, ran.json["diff"]) == (1, "")


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"main.py": "import json, yaml\nprint(1)", "requirements.txt": "json\nyaml\n"},
            {"requirements.txt": "PyYAML\n"},
        ),
        ({"main.py": "import six\nprint(1)", "requirements.txt": "pip install six\n"}, {"requirements.txt": "six\n"}),
        (
            {"main.py": "import collections\nprint(isinstance({}, collections.Mapping))\n"},
            {"main.py": "from collections import abc\nprint(isinstance({}, abc.Mapping))\n"},
        ),
        ({"main.py": '"""Doc."""\nprint(math.pi)\n'}, {"main.py": '"""Doc."""\nimport math\nprint(math.pi)\n'}),
        (
            {"main.py": "open('out/a.txt', 'w').write('x')\n"},
            {"main.py": "import os\nos.makedirs('out', exist_ok=True)\nopen('out/a.txt', 'w').write('x')\n"},
        ),
    ],
)
def test_mechanical_faults_need_no_model(sage, files, expected):
    assert sage("fix", write("p", files), "--no-model", "--apply").code == 0
    assert {name: body.decode() for name, body in contents("p").items()} == files | expected


@pytest.mark.slow
def test_conflicting_pins_move_as_little_as_they_can(sage):
    write("p", {"main.py": "import jinja2\nprint(1)", "requirements.txt": "Jinja2==3.1.4\nMarkupSafe==1.1.1  # old\n"})
    assert sage("fix", "p", "--no-model", "--apply").code == 0
    nearest_with_a_wheel = r"2\.1\.5" if sys.version_info < (3, 13) else r"3\.0\.\d+"
    expected = rf"Jinja2==3\.1\.4\nMarkupSafe=={nearest_with_a_wheel}  # old\n"
    assert re.fullmatch(expected, contents("p")["requirements.txt"].decode())


@pytest.mark.slow
def test_two_libraries_that_drifted_are_both_migrated(sage):
    main = "import numpy as np, pandas as pd\ns = pd.Series(1, pd.date_range('2025-01-01', periods=40))\n"
    write("p", {"main.py": main + "print(s.resample('M').sum().tolist())\nprint(np.trapz([1, 3]), 'M')\n"})
    assert sage("fix", "p", "--no-model", "--apply").code == 0
    assert contents("p")["main.py"].endswith(b"resample('ME').sum().tolist())\nprint(np.trapezoid([1, 3]), 'M')\n")
