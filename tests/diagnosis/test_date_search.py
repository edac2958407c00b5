"""The search by date and by Python, and the pins that come of it."""

import datetime

import pytest
from support import contents, write

from sagecode.diagnosis.date_search import python_of, yearly_dates

NEEDS_AN_OLD_SET = """import flask, werkzeug
app = flask.Flask("site")
context = getattr(flask, "_app_" + "ctx_stack")
print(getattr(werkzeug.urls, "url_" + "quote")("a b"), context.top, app.test_client().get("/").status_code)
"""


def test_each_date_has_a_python_that_libraries_had_wheels_for():
    dates = yearly_dates(datetime.date(2026, 9, 30))
    assert [str(day) for day in (dates[0], dates[-1])] == ["2025-10-01", "2018-10-01"]
    assert list(map(python_of, dates)) == [13, 12, 11, 10, 9, 8, 8, 8]


@pytest.mark.slow
def test_the_fewest_and_loosest_pins_are_found_from_a_date(sage):
    write("p", {"main.py": NEEDS_AN_OLD_SET, "requirements.txt": "flask\n"})
    ran = sage("fix", "p", "--no-model", "--apply", "--json")
    assert (ran.code, sorted(ran.json["pins"])) == (0, ["flask<3", "werkzeug<3"]), ran.err
    assert contents("p")["main.py"] == NEEDS_AN_OLD_SET.encode()


@pytest.mark.slow
def test_a_confirmed_migration_stays_when_another_fault_needs_a_pin(sage):
    main = (
        "import jinja2\nprint(jinja2.Markup('<b>') + '<')\nprint(getattr(jinja2, 'context' + 'filter')(lambda: 1)())\n"
    )
    write("p", {"main.py": main, "requirements.txt": "jinja2\nmarkupsafe\n"})
    ran = sage("fix", "p", "--no-model", "--apply", "--json")
    assert (ran.code, ran.json["pins"]) == (0, ["jinja2<3.1"]), ran.err
    assert b"jinja2.Markup" not in contents("p")["main.py"]


@pytest.mark.slow
def test_a_bound_that_was_raised_does_not_hide_the_releases_before_it(sage):
    main = "import jinja2\nprint(jinja2.Markup('<b>') + '<', 1)\n"
    write("p", {"main.py": main, "requirements.txt": "jinja2==3.1.6\nmarkupsafe\n"})
    ran = sage("fix", "p", "--no-model")
    assert (ran.code, "the same output as under jinja2 3.0." in ran.out) == (0, True), ran.err


@pytest.mark.slow
def test_a_fault_that_was_always_there_costs_two_trial_runs(sage):
    write("p", {"main.py": "import jinja2\njinja2.Template('{{ 1 + }}')\n"})
    ran = sage("fix", "p", "--no-model")
    assert (ran.code, ran.err.count("the packages of")) == (1, 2), ran.err


@pytest.mark.slow
def test_a_pinned_library_that_no_longer_loads_gets_the_companion_of_its_time(sage):
    main = "import pandas\nprint(pandas.Series([1, 2]).sum())\n"
    write("p", {"main.py": main, "requirements.txt": "pandas==2.0.3\n"})
    ran = sage("fix", "p", "--no-model", "--python", "3.11", "--json")
    assert (ran.code, ran.json["pins"]) == (0, ["numpy<2"]), ran.err


@pytest.mark.slow
def test_with_no_time_nothing_is_tried(sage):
    write("p", {"main.py": NEEDS_AN_OLD_SET, "requirements.txt": "flask\n"})
    ran = sage("fix", "p", "--no-model", "--search-time", "0.000001")
    assert (ran.code, "Trying" in ran.err) == (1, False)


@pytest.mark.slow
def test_a_test_that_never_passed_is_told_apart(sage):
    tests = "import shop\n\ndef test_bold(): assert shop.bold() == '<b>'\n\ndef test_wrong(): assert 1 == 2\n"
    write("p", {"shop.py": "import jinja2\n\ndef bold():\n    return jinja2.Markup('<b>')\n", "test_shop.py": tests})
    ran = sage("fix", "p", "--no-model", "--command", "pytest -q", "--json", "-o", "out")
    assert (ran.code, b"markupsafe" in contents("out")["shop.py"]) == (1, True), ran.err
    assert "1 failing test failed there too, such as test_shop.py::test_wrong" in " ".join(ran.json["warnings"])


@pytest.mark.slow
def test_a_module_that_comes_through_the_projects_own_file_is_migrated(sage):
    files = {"compat.py": "import jinja2\n", "requirements.txt": "jinja2\n"}
    files["main.py"] = "from compat import jinja2\nprint(jinja2.contextfilter(lambda: 12)())\n"
    ran = sage("fix", write("p", files), "--no-model", "--apply", "--json")
    assert (ran.code, ran.json["pins"], b"jinja2.pass_context(" in contents("p")["main.py"]) == (0, [], True), ran.err


@pytest.mark.slow
def test_a_library_that_has_a_fallback_import_is_still_migrated(sage):
    main = "try:\n    import yaml\nexcept ImportError:\n    import json as yaml\nprint(yaml.load('seats: 12'))\n"
    ran = sage("fix", write("p", {"main.py": main, "requirements.txt": "pyyaml\n"}), "--no-model", "--json")
    assert (ran.code, ran.json["pins"], "Loader=" in ran.json["diff"]) == (0, [], True), ran.err


@pytest.mark.slow
def test_a_removal_is_migrated_where_the_test_sees_only_a_status(sage):
    code = "import jinja2\n\ndef main():\n    try:\n        jinja2.Markup('<b>')\n"
    code += "    except Exception:\n        return 1\n"
    test = "import tool\n\ndef test_status():\n    assert not tool.main()\n"
    write("p", {"tool.py": code, "test_tool.py": test, "requirements.txt": "jinja2\n"})
    ran = sage("fix", "p", "--no-model", "--command", "pytest -q", "--json")
    assert (ran.code, ran.json["pins"], "markupsafe" in ran.json["diff"]) == (0, [], True), ran.err


@pytest.mark.slow
def test_a_pin_on_what_the_program_brings_is_not_for_the_tests_alone(sage):
    test = "import markupsafe\nimport page\n\ndef test_it(): assert page.TITLE == markupsafe.Markup('3')\n"
    page = "import jinja2, sys\nTITLE = getattr(sys.modules['markupsafe'], 'soft_' + 'unicode')(3)\n"
    write("p", {"page.py": page, "test_page.py": test, "requirements.txt": "jinja2\n"})
    ran = sage("fix", "p", "--no-model", "--command", "pytest -q", "--python", "3.10", "--json")
    assert (ran.code, ran.json["changed_files"], ran.json["pins"]) == (0, ["requirements.txt"], ["markupsafe<2.1"])


@pytest.mark.slow
def test_a_pin_for_one_fault_lets_rules_reach_the_next(sage):
    main = "import flask\ntop = getattr(flask, '_app_' + 'ctx_stack').top\nprint(top, flask.safe_join('a', 'b'), 12)\n"
    write("p", {"main.py": main, "requirements.txt": "flask\n"})
    ran = sage("fix", "p", "--no-model", "--search-time", "2000", "--json")
    assert (ran.code, "flask<3" in str(ran.json["pins"]).lower()) == (0, True), ran.err
    assert "from werkzeug" in ran.json["diff"]
