"""`sage fix` on people's own projects."""

from support import contents, write
from support.projects import BROKEN, FIX


def test_a_project_that_works_is_left_alone(sage, endpoint):
    before = contents(write("p", {"tool.py": "print(1)", "legacy/old.py": "print 'python 2'"}))
    ran = sage("fix", "p", "--apply", "--json")
    assert (ran.code, ran.json["stop_reason"], endpoint.seen, contents("p")) == (0, "already_works", [], before)


def test_the_diff_is_shown_and_the_folder_changes_only_with_apply(sage, endpoint):
    endpoint.script(feedback=FIX)
    before = contents(write("p", {"main.py": BROKEN}))
    ran = sage("fix", "p")
    assert (ran.code, contents("p")) == (0, before)
    assert "-print(prices['coffee'] * 2)\n+print(prices['tea'] * 2)" in ran.out
    assert "Repair by the model scripted" in ran.out
    assert sage("fix", "p", "--apply").code == 0
    assert contents("p") == {"main.py": BROKEN.replace("coffee", "tea").encode()}


def test_without_an_entry_point_it_asks_for_a_command(sage):
    ran = sage("fix", write("p", {"a.py": "print(1)", "b.py": "print(2)"}), "--no-model")
    assert (ran.code, "--command" in ran.err) == (2, True)
