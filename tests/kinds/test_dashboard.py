"""Dashboards are opened under AppTest, and their widgets are tried."""

import pytest
from support import write
from support.acceptance import roles, suite
from support.scripted import code, edit, plan, repair

pytestmark = pytest.mark.slow

RIGHT = """import streamlit as st

SALES = {"North": 3, "South": 4}
region = st.sidebar.selectbox("Region", ["North", "South"], format_func=lambda name: f"The {name}")
st.metric("Sales", SALES[region])
"""
TEST = """from streamlit.testing.v1 import AppTest

def test_south(workdir):
    at = AppTest.from_file(str(workdir / "main.py"), default_timeout=60).run()
    at.selectbox[0].set_value("South").run()
    assert at.metric[0].value == "4"
"""
WIDGETS = """import datetime
import streamlit as st

assert st.radio("Size", [1, 2], format_func=lambda size: f"{size} kg") in (1, 2)
first, last = st.slider("Days", value=(datetime.date(2024, 1, 1), datetime.date(2024, 2, 1)))
assert first <= last
assert st.select_slider("Grade", [10, 20, 30]) in (10, 20, 30)
assert st.pills("Unit", [5, 6], default=5) in (5, 6)
with st.form("order"):
    st.checkbox("Gift")
    st.form_submit_button("Order")
if st.toggle("More") and st.radio("View", ["Table", "Shares"]) == "Shares":
    st.write(1 / len(st.multiselect("Years", [2023, 2024], default=[2024])))
"""
AMPLE_TIME = ("--timeout", "300")


def build(sage, endpoint, draft, **answers):
    endpoint.script(planner=plan() | {"kind": "dashboard"}, coder=code(draft), tester=suite(TEST), **answers)
    return sage("run", "A dashboard of sales by region: North 3, South 4", "-o", "out", "--json", *AMPLE_TIME)


def test_a_right_dashboard_is_tested_untouched_and_its_delivery_passes(sage, endpoint):
    ran = build(sage, endpoint, RIGHT)
    assert ran.json["assurance"] == "tested", ran.said
    assert "feedback" not in roles(endpoint)
    assert sage("check", "out", *AMPLE_TIME).code == 0


def test_an_option_that_raises_is_named_with_its_line_and_repaired(sage, endpoint):
    ran = build(sage, endpoint, RIGHT.replace('"South": 4', '"south": 4'), feedback=repair(edit('"south"', '"South"')))
    assert ran.code == 0, ran.said
    prompt = endpoint.asked("feedback")[0].prompt
    assert "selectbox 'Region' set to 'The South'" in prompt
    assert "KeyError: 'South'" in prompt
    assert "main.py:5" in prompt


def test_a_users_dashboard_is_tried_down_to_widgets_that_other_choices_reveal(sage):
    ran = sage("check", write("p", {"app.py": WIDGETS}), "--json", *AMPLE_TIME)
    steps = "toggle 'More' set to on, then radio 'View' set to 'Shares', then multiselect 'Years' set to nothing"
    assert steps in ran.json["unmet"][0]
    assert "ZeroDivisionError" in ran.json["unmet"][0]


def test_a_dashboards_other_pages_are_opened(sage):
    files = {"Home.py": RIGHT, "pages/Costs.py": "import streamlit as st\nst.write({}['rent'])\n"}
    ran = sage("check", write("p", files), "--json", *AMPLE_TIME)
    assert "page set to 'Costs'" in ran.json["unmet"][0]


def test_a_dashboard_that_shows_nothing_fails(sage):
    app = "import streamlit as st\n\ndef main():\n    st.title('Sales')\n"
    ran = sage("check", write("p", {"app.py": app}), "--json", *AMPLE_TIME)
    assert "the page is empty" in ran.json["unmet"][0]
