"""The pages that list or compare runs: History, Lessons, a benchmark's trials and Compare."""

import re

import pytest
from playwright.sync_api import expect
from support import write
from support.bench_records import records, trial
from support.browser import sees, tab, type_in
from support.pages import html_of, opened
from support.scripted import code, plan

from sagecode.bench.ledger import Ledger
from sagecode.state.lesson import Lesson, Rewrite
from sagecode.state.options import Settings
from sagecode.state.run import Result, RunState
from sagecode.store.lessons import Lessons


def stored(store, goal, status="verified", parent="", **settings):
    run = store.new_run()
    result = Result(run_id=run.id, status=status, assurance="ran" if status == "verified" else "none")
    run.create(RunState(goal=goal), Settings(**settings), result, parent)
    return run


def test_history_searches_the_whole_goal_and_a_described_bugs_folder(either_store, store):
    long = stored(store, "Count the sheep. " * 600 + "Then name the ÉCLAIR.")
    bug = stored(store, "The total is wrong.", source_dir="/projects/ledger")
    for words, wanted, other in (("sheep éclair", long, bug), ("ledger", bug, long)):
        app = opened("history")
        page = html_of(app.text_input[0].set_value(words).run())
        assert wanted.id in page
        assert other.id not in page


@pytest.mark.parametrize("number", ["9", "0", "x"])
def test_a_page_that_does_not_exist_gives_the_first(store, number):
    for count in range(30):
        stored(store, f"Goal {count}.")
    assert "Goal 29." in html_of(opened("history", **{"run-page": number}))


@pytest.mark.slow
def test_back_returns_to_the_same_search_filter_and_page(page, store):
    ledger = Ledger(store.database)
    ledger.save(records(adaptive="P " * 60).setup)
    for number in range(60):
        stored(store, f"Count {'sheep' if number % 2 else 'goats'} {number}.", "failed")
        ledger.record("café", trial(f"t{number}", 1, "adaptive", number < 2, run_id=stored(store, "Graded.").id))
    rows = page.locator(":is(.runs, .trials) tbody tr")

    def open_one_and_go_back(words, count):
        expect(rows).to_have_count(count)
        first = rows.first.inner_text()
        rows.first.get_by_role("link").click()
        expect(page.locator(".st-key-masthead")).to_be_visible()
        page.go_back()
        expect(page.get_by_role("textbox", name="Search")).to_have_value(words)
        expect(rows).to_have_count(count)
        expect(rows.first).to_be_visible()
        assert rows.first.inner_text() == first

    page.goto("/history?run-page=2")
    expect(rows.first).to_contain_text("Count goats 34.")
    type_in(page, "Search", "sheep")
    expect(rows.first).to_contain_text("Count sheep 59.")  # a new search starts at its first page
    page.get_by_role("button", name="Page 2").click()
    open_one_and_go_back("sheep", 5)

    Lessons(store.database).learn(Lesson(exception="KeyError"), "removed")
    page.get_by_role("link", name="Lessons").click()
    sees(page, "KeyError")  # History's search does not follow

    page.goto("/benchmarks")
    tab(page, "Trials")
    page.get_by_role("radio", name="Failed").click()
    expect(page.get_by_text("58 trials", exact=True)).to_be_visible()
    page.get_by_role("button", name="Page 3").click()
    open_one_and_go_back("", 8)


@pytest.mark.slow
def test_a_benchmarks_runs_stay_out_of_history_and_a_false_success_is_never_called_verified(endpoint, sage, store):
    endpoint.script(planner=plan(), coder=code("print('wrong')"))
    ran = sage("bench", "run", "--task", "loan-schedule", "--arm", "one-shot", "--samples", 1, "--name", "small")
    assert ran.code == 0, ran.err
    [graded] = Ledger(store.database).records().trials
    assert graded.verified and not graded.passed
    [draft] = {listing.result.run_id for listing in store.listings()} - {graded.run_id}
    own = stored(store, "Count.")

    page = html_of(opened("run", run=graded.run_id))
    assert 'class="badge bad">False success<' in page
    assert 'verdict bad"><h2>False success<' in page
    assert "task loan-schedule, sample 1, arm one-shot" in page
    assert "benchmarks?name=small" in page
    assert not re.search("Tested|Partly tested|results unchecked", page)
    assert "The grader failed it: " in html_of(opened("run", run=graded.run_id, view="replay"))
    assert "The grader has not judged this run" in html_of(opened("run", run=draft))
    assert not re.search(
        "Tested|Partly tested|results unchecked", html_of(opened("compare", run=graded.run_id, other=graded.run_id))
    )

    for view in ("history", "start"):
        assert re.findall(r"run\?run=(\w+)", html_of(opened(view))) == [own.id]
    history = opened("history").toggle[0].set_value(True).run()
    assert draft in html_of(history)
    assert 'class="badge bad">False success<' in html_of(history)
    assert graded.run_id not in html_of(history.button_group[0].set_value("Passed").run())


def test_a_lesson_explains_its_placeholders_and_leads_to_the_runs_that_remain(sage, store):
    lesson = Lesson(exception="AttributeError", rewrite=Rewrite(before="_0.append(_1)", after="concat([_0, _1])"))
    kept, removed, failed = (stored(store, "Count.") for _ in range(3))
    book = Lessons(store.database)
    book.learn(lesson, kept.id)
    book.rate(lesson.id, removed.id, worked=True)
    book.rate(lesson.id, failed.id, worked=False)
    store.remove(removed)
    page = html_of(opened("lessons"))
    assert re.findall(r"run\?run=(\w+)", page) == [kept.id]
    assert "stand for any expression" in page
    assert "stand for any expression" in sage("lessons").out


def test_compare_names_its_columns_and_puts_the_diff_before_the_steps(store):
    original, other = stored(store, "Count.", "running"), stored(store, "Add.", "running")
    fork = stored(store, "Count.", "running", parent=f"{original.id}:0")
    page = html_of(opened("compare", run=original.id, other=fork.id))
    places = [page.index(text) for text in (">Original<", ">Fork<", "Their files are the same", "meters", ">Steps<")]
    assert places == sorted(places)
    page = html_of(opened("compare", run=fork.id, other=original.id))
    assert page.index(">Fork<") < page.index(">Original<")
    assert ">Second run<" in html_of(opened("compare", run=original.id, other=other.id))


def test_compare_says_why_two_projects_have_no_diff(sage, store):
    folders = [write(name, {"main.py": f"print({name!r})"}) for name in ("one", "two")]
    runs = [sage("fix", folder, "--no-model", "--json").id for folder in folders]
    assert "began with different files" in html_of(opened("compare", run=runs[0], other=runs[1]))
