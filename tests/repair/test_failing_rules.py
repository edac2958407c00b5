"""A rule or a lesson that fails costs its proposal, and not the run."""

import pytest
from support import contents, write

from sagecode.repair import proposals
from sagecode.state.errors import UnavailableError

LACKS_AN_IMPORT = {"main.py": "print(math.pi)\n"}


def raising(error):
    def fail(*_):
        raise error

    return fail


def test_the_next_rule_repairs_what_one_failed_on(sage, monkeypatch):
    monkeypatch.setitem(proposals.RULES, "named replacement", raising(IndexError()))
    assert sage("fix", write("p", LACKS_AN_IMPORT), "--no-model", "--apply").code == 0
    assert contents("p")["main.py"] == b"import math\nprint(math.pi)\n"


def test_a_rule_repairs_what_a_lesson_failed_on(sage, monkeypatch):
    lesson = proposals.RatedLesson("abc", None, 1, 0)  # which cannot even be recognised
    monkeypatch.setattr("sagecode.store.lessons.Lessons.all", lambda _: [lesson])
    assert sage("fix", write("p", LACKS_AN_IMPORT), "--no-model").code == 0


@pytest.mark.parametrize(
    ("error", "code"), [(UnavailableError("down"), 3), (OSError(28, "full"), 3), (KeyboardInterrupt(), 130)]
)
def test_an_outage_or_an_interruption_in_a_rule_stops_the_run(sage, monkeypatch, error, code):
    monkeypatch.setitem(proposals.RULES, "named replacement", raising(error))
    assert sage("fix", write("p", LACKS_AN_IMPORT), "--no-model").code == code


@pytest.mark.parametrize(
    "advice", ["Use `.str.split` instead.", "Use `lambda`, or else `.str.split`.", "Try 'in' or '.str.split'."]
)
def test_advice_is_followed_where_it_is_code_and_passed_over_where_it_is_not(sage, advice):
    library = f"""
class Column:
    str = "a b"
    def __getattr__(self, name):
        raise AttributeError({f"split is gone. {advice}"!r})
"""
    main = f"scope = {{}}\nexec({library!r}, scope)\nnames = scope['Column']()\nprint(names.split())\n"
    ran = sage("fix", write("p", {"main.py": main}), "--no-model", "--apply", "--expect-output", "['a', 'b']")
    assert ran.code == 0, ran.said
    assert contents("p")["main.py"] == main.replace("names.split", "names.str.split").encode()
