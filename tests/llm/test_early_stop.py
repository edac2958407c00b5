"""Stopping a coder's reply after its last file."""

import json

import pytest
from support.scripted import Raw, Reply, code, plan

from sagecode.llm.code_blocks import has_moved_on, parse_files

pytestmark = pytest.mark.usefixtures("one_shot")  # a reply is never stopped early where it may call tools
LLAMA_CPP = "b7000-0a1b2c3"
NOTES = "\n\nTo use it, run it.\n" + "It then prints what you asked for. " * 40
FENCES_IN_A_STRING = 'HELP = """\n```\nRun it.\nNow.\n```\nThat is all.\n"""\nprint(HELP)'


def first_stop(reply, wanted):
    return next((reply[:end] for end in range(len(reply)) if has_moved_on(reply[:end], wanted)), None)


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        (code(FENCES_IN_A_STRING), ["main.py"]),
        ("```python\nprint(1)\n```", ["main.py"]),
        (code("import b") + "\nNext comes the other.\n\n" + code({"./b.py": "x = 1"}), ["main.py", "b.py"]),
        (code("import extra") + "\n\n---\n### " + code({"extra.py": "x = 1"}), ["main.py"]),
        (f"<think>\n{code('draft')}\nNo, better:\n</think>\n{code('print(1)')}", ["main.py"]),
    ],
    ids=["fences in a string", "no path", "prose between", "an unplanned file", "a draft in thoughts"],
)
def test_a_reply_stops_at_the_first_line_after_its_files_and_loses_none(files, wanted):
    kept = first_stop(files + NOTES, wanted)
    assert kept == files + "\n\nTo use it, run it.\n"
    assert parse_files(kept, wanted) == parse_files(files + NOTES, wanted) != {}


@pytest.mark.parametrize(
    ("reply", "wanted"),
    [
        ("README.md\n```\nRun:\n```\npython main.py now\n```\nDone.\n```", ["README.md"]),
        ("First the imports:\n```python\nimport os\n```", ["main.py"]),
        (code("<<<<<<< SEARCH\na\n=======\nb\n>>>>>>> REPLACE"), ["main.py"]),
        (code("import b"), ["main.py", "b.py"]),
    ],
    ids=["prose", "a first step", "replacements", "a file is missing"],
)
def test_a_reply_that_may_have_more_to_give_goes_on(reply, wanted):
    assert first_stop(reply + NOTES, wanted) is None


def coders_call(sage, endpoint, fingerprint, *flags, before=()):
    planned = Reply(json.dumps(plan()), fingerprint=fingerprint)
    endpoint.script(planner=planned, coder=[*before, Reply(code("print(1)") + NOTES, usage=(70, 400))])
    ran = sage("run", "Go", "--without", "tests", "--json", *flags)
    assert ran.code == 0, ran.err
    return sage("show", ran.id, "--step", "2", "--json").json["calls"][0]


def test_the_journal_has_what_llama_cpp_wrote_and_counted_until_it_was_stopped(sage, endpoint):
    call = coders_call(sage, endpoint, LLAMA_CPP)
    assert (call["finish_reason"], call["prompt_tokens"], call["completion_tokens"]) == ("files_complete", 70, 40)
    assert call["reply"] == (code("print(1)") + NOTES)[:160]


@pytest.mark.parametrize(
    ("fingerprint", "flags", "before"),
    [
        ("fp_hosted", [], []),
        (LLAMA_CPP, ["--strategy", "paper"], []),
        (LLAMA_CPP, [], [Raw(400, {"error": {"message": "Unknown field: timings_per_token"}})]),
    ],
    ids=["another server", "the paper", "a strict proxy"],
)
def test_any_other_reply_is_read_to_its_end(sage, endpoint, fingerprint, flags, before):
    call = coders_call(sage, endpoint, fingerprint, *flags, before=before)
    assert (call["finish_reason"], call["completion_tokens"]) == ("stop", 400)
    body = endpoint.asked("coder")[-1].body
    assert "timings_per_token" not in body
    assert not body.get("stream")


def test_a_reply_that_was_to_explain_first_ends_after_its_first_block():
    reply = "It is off by one.\n\n```python\nx = 1\n```\n\nOr else, and more plainly:\n"
    assert has_moved_on(reply, ["main.py"], explains_first=True)
    assert not has_moved_on(reply, ["main.py"])
