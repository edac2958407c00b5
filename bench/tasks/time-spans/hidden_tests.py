import pytest


@pytest.fixture
def python(project):
    prompt = project.python()
    prompt("import timespans; from datetime import timedelta")
    return prompt


def test_parsing(python):
    seconds = {"2w1d": 1296000, "1H 5M": 3900, "1m250ms": 60.25, "0.25d": 21600, "-1h 30m": -5400, "0s": 0}
    assert {text: python(f"timespans.parse({text!r}).total_seconds()") for text in seconds} == seconds
    assert python("timespans.total(['1h', '-15m', '30s']).total_seconds()") == 2730
    assert python("timespans.total([]).total_seconds()") == 0


def test_describing(python):
    texts = {0: "0s", 694861001: "1w 1d 1h 1m 1s 1ms", 3600500: "1h 500ms", -5400000: "-1h 30m", 1.9: "1ms", 0.4: "0s"}
    assert {length: python(f"timespans.describe(timedelta(milliseconds={length}))") for length in texts} == texts
    assert python("timespans.parse(timespans.describe(timedelta(days=-9, seconds=7))).total_seconds()") == -777593


def test_what_is_no_span(python):
    for text in ["", "90", "h", "1h 30", "1h 2h", "3 years", "1h -5m", "about 1h", "-"]:
        assert "ValueError" in python.raised(f"timespans.parse({text!r})"), text
    python("try:\n    timespans.total(['1h', 'soon'])\nexcept timespans.SpanError:\n    caught = True")
    assert python("caught") is True
