"""The app in Chromium, served by `sage ui`, with real background runs and a scripted endpoint."""

import re
import zipfile

import psutil
import pytest
from playwright.sync_api import expect
from support import spawn, wait_for
from support.acceptance import (
    CAPPED,
    DAILY,
    DAILY_FAULT,
    GOAL,
    MEND,
    MISTAKEN,
    PROGRAM_IS_WRONG,
    SLIPPED,
    mutants,
    suite,
)
from support.bench_records import records, trial
from support.browser import Held, click, lit, run_id, sees, stands, tab, type_in, view
from support.scripted import code, edit, plan, repair, rewrite

from sagecode.bench.ledger import Ledger

# Should any of it be rendered, it asks the app's own server for /planted, or leaves an element named planted.
HOSTILE = "<img id=planted src=/planted onerror=alert(1)> ![x](/planted) **bold** :red[x]"
HOSTILE_NAME = "<img id=planted src=planted>![x](planted).html"
DATA = "n\r\n20\r\n22\r\ncafé".encode("cp1252")
PROGRAM = f"""\
import struct, zlib
numbers = [int(line) for line in open("my data.csv", encoding="cp1252").read().split()[1:3]]
print({HOSTILE!r})
print("total", sum(numbers) // 0)
open({HOSTILE_NAME!r}, "w").write("<script>alert(1)</script><img id=planted src=/planted>")
open("drawing.svg", "w").write("<svg id='planted' onload='alert(1)'><image href='/planted'/></svg>")
open("sums.csv", "w").write("name,value\\n" + {HOSTILE!r} + ",42\\n")
def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
header = chunk(b"IHDR", struct.pack(">IIBBBBB", 37, 20, 8, 0, 0, 0, 0))
pixels = chunk(b"IDAT", zlib.compress(bytes([0, *range(0, 222, 6)]) * 20))
open("shade.png", "wb").write(b"\\x89PNG\\r\\n\\x1a\\n" + header + pixels + chunk(b"IEND", b""))
"""


@pytest.mark.slow
def test_a_run_is_started_watched_replayed_forked_resumed_and_downloaded(endpoint, page, store):
    first = Held(repair(edit(" // 0", ""), cause=f"It divides by zero. {HOSTILE}"))
    second = Held(repair(edit(" // 0", " // 2")))
    endpoint.script(planner=plan(), coder=code(PROGRAM), feedback=[first, second])

    page.goto("/")
    click(page, "Build it")
    sees(page, "The goal is empty")
    type_in(page, "Goal", f"Add up the numbers. {HOSTILE}")
    # Streamlit loses an upload that begins just as the script starts again, so wait for that run's first effect.
    expect(page.get_by_text("The goal is empty")).to_have_count(0)
    page.locator("input[type=file]").set_input_files({"name": "my data.csv", "mimeType": "text/csv", "buffer": DATA})
    expect(page.locator(".st-key-uploaded code")).to_have_text("my data.csv")
    page.get_by_role("button", name="Build it").dblclick(delay=60)

    # It fails, and a reload in the middle of the repair loses nothing.
    lit(page, "feedback")
    original = run_id(page)
    page.reload()
    stands(page, "Running")
    lit(page, "feedback")
    sees(page, "ZeroDivisionError")
    expect(page.locator("h1")).to_have_text(f"Add up the numbers. {HOSTILE}")
    graph = page.locator(".graph").bounding_box()
    assert graph["y"] + graph["height"] <= 720
    first.go.set()

    stands(page, "Below required assurance")
    sees(page, "total 42")
    sees(page, HOSTILE_NAME)
    sees(page, "<svg id='planted'")
    expect(page.locator(".table.data td").first).to_have_text(HOSTILE)
    expect(page.locator("[data-testid=stImage] img")).to_have_js_property("naturalWidth", 37)
    assert [listing.result.run_id for listing in store.listings()] == [original]
    with page.expect_download() as download:
        click(page, "Download the project")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert archive.read("main.py").decode() == PROGRAM.replace(" // 0", "")
        assert archive.read("my data.csv") == DATA

    # Replay asks no model, and the address holds the step.
    asked = len(endpoint.seen)
    view(page, "Replay")
    click(page, "Next")
    lit(page, "planner")
    expect(page).to_have_url(re.compile(r"step=1\b"))
    page.get_by_role("slider").press("ArrowRight")
    lit(page, "tester")
    click(page, "Next")
    lit(page, "coder")
    page.goto(f"/run?run={original}&step=7")
    sees(page, f"It divides by zero. {HOSTILE}")
    tab(page, "Prompt and reply")
    sees(page, endpoint.asked("feedback")[0].body["messages"][-1]["content"])
    page.goto(f"/run?run={original}&step=10")
    click(page, "Play")
    lit(page, "deliver")
    expect(page.locator("[data-edge=sandbox-validator] text")).to_have_text("2")
    assert len(endpoint.seen) == asked

    # A fork is killed while it waits for the model, and is resumed.
    page.goto(f"/run?run={original}&step=6")
    click(page, "Fork from here")
    type_in(page, "Hint for the model", "Halve the total.")
    click(page, "Start the fork")
    sees(page, f"Fork of {original} at step 6")
    wait_for(second.asked.is_set)
    assert "Halve the total." in endpoint.asked("feedback")[-1].prompt
    psutil.Process(store.find(run_id(page)).activity().pid).kill()
    stands(page, "Crashed")
    second.go.set()
    click(page, "Resume")
    stands(page, "Below required assurance")
    page.get_by_role("link", name="Compare with the original").click()
    sees(page, "total 42")
    sees(page, "total 21")
    expect(page.locator(".diff .added")).to_have_text('+print("total", sum(numbers) // 2)')

    page.get_by_role("link", name="History").click()
    expect(page.locator(".runs tbody tr")).to_have_count(2)
    sees(page, HOSTILE)


@pytest.mark.slow
def test_a_run_from_the_terminal_is_stopped_reviewed_edited_and_changed_in_the_app(endpoint, page, store):
    planning = Held(plan())
    endpoint.script(planner=planning, coder=code({"greet.py": "print('hello')"}))
    endpoint.script(feedback=rewrite("print('goodbye')\n", "greet.py"))
    terminal = spawn("run", "Greet me.", "--review", "--require", "ran")
    wait_for(planning.asked.is_set)
    page.goto("/history")
    page.get_by_role("link", name="Greet me.").click()
    lit(page, "planner")
    click(page, "Stop")
    stands(page, "Stopped")
    terminal.communicate()
    assert terminal.returncode == 130

    planning.go.set()
    click(page, "Resume")
    stands(page, "Awaiting review")
    type_in(page, "Files, as path: purpose", "greet.py: greets\nwords.py")
    click(page, "Approve the plan")
    sees(page, "The edited plan cannot be used: the entry point is 'main.py', but it must be one of the files")
    type_in(page, "Files, as path: purpose", "greet.py: greets")
    click(page, "Approve the plan")
    stands(page, "Runs, results unchecked")
    greeting = store.find(run_id(page))
    assert greeting.state().project.entry_point == "greet.py"

    endpoint.script(planner=plan("greet.py", entry_point="greet.py"), coder=code({"greet.py": "print('goodbye')"}))
    type_in(page, "Next change", "Take your leave instead.")
    click(page, "Make the change")
    expect(page.locator("h1")).to_have_text("Take your leave instead.")
    stands(page, "Below required assurance")
    sees(page, "goodbye")
    change = store.find(run_id(page))
    assert change.settings().source_dir == greeting.result().output_dir
    assert change.result().output_dir.startswith(str(store.home / "projects"))


@pytest.mark.slow
def test_tests_are_edited_in_review_and_the_judges_ruling_is_reported_and_replayed(endpoint, page, store):
    def judge(request):
        return {"wrong": "test", "reason": HOSTILE} if "test_mistaken" in request.prompt else PROGRAM_IS_WRONG

    planned = plan() | {"interface": "main.py DAYS prints the fine", "needs_network": ""}
    endpoint.script(planner=planned, tester=suite(DAILY, MISTAKEN), coder=code(SLIPPED), feedback=MEND, judge=judge)
    endpoint.script(mutator=mutants(DAILY_FAULT))
    page.goto("/")
    type_in(page, "Goal", GOAL)
    page.get_by_text("Let me review the plan and tests first").click()
    click(page, "Build it")

    stands(page, "Awaiting review")
    expect(page.get_by_role("textbox", name="Interface")).to_have_value("main.py DAYS prints the fine")
    expect(page.get_by_role("textbox", name="Test file 1")).to_have_value(re.compile("def test_daily"))
    written = page.get_by_role("textbox", name="Test file 1").input_value()
    type_in(page, "Test file 1", "def test_capped(:")
    click(page, "Approve the plan")
    sees(page, "tests/test_fine.py has a syntax error")
    type_in(page, "Test file 1", f"{written}\n\n{CAPPED}")
    click(page, "Approve the plan")

    stands(page, "Tested")
    sees(page, "It passes 1 test of yours")
    sees(page, "It passes 1 generated test")
    expect(page.locator(".notice", has_text=HOSTILE)).to_have_count(1)
    sees(page, "pip install -r requirements-test.txt && pytest")
    tab(page, "Checks")
    expect(page.locator(".outcomes tr", has_text="test_mistaken")).to_contain_text("withdrawn")

    run = store.find(run_id(page))
    assert run.state().plan.interface == "main.py DAYS prints the fine"
    steps = {step.state.node: step.state.step for step in run.steps()}
    page.goto(f"/run?run={run.id}&step={steps['judge']}")
    lit(page, "judge")
    expect(page.locator(".card", has_text="def test_mistaken")).to_contain_text(HOSTILE)
    sees(page, "By the judge")


@pytest.mark.slow
def test_with_no_key_the_demonstration_really_repairs_and_a_benchmarks_trial_opens_its_replay(page, store):
    page.goto("/")
    click(page, "Run the demonstration")
    stands(page, "Tested")
    run = store.find(run_id(page))
    assert [attempt.repair.origin for attempt in run.state().attempts[1:]] == ["rule", "rule"]
    assert run.calls() == []
    expect(page.locator(".diff .added", has_text="np.trapezoid(flows, seconds)")).to_be_visible()
    assert "view=" not in page.url
    tab(page, "Output")
    sees(page, "Volume for the day")
    sees(page, "not in the download")

    ledger = Ledger(store.database)
    ledger.save(records(**{HOSTILE: "P"}).setup)
    ledger.record("café", trial("t0", 1, HOSTILE, True, run_id=run.id))
    page.get_by_role("link", name="Benchmarks").click()
    page.locator(".mark-rect.role-mark path").first.hover()
    expect(page.locator("#vg-tooltip-element")).to_contain_text(HOSTILE)
    sees(page, "Every task gave the same value")
    tab(page, "Trials")
    page.get_by_role("link", name="Replay").click()
    click(page, "Next")
    lit(page, "intake")
