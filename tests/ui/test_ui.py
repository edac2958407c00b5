"""The app's parts, and its pages without a browser."""

import io
import socket
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image
from support import wait_for, write
from support.acceptance import CAPPED, DAILY, EMPTY, MEND, PROGRAM_IS_WRONG, RIGHT, SLIPPED, build_fine, suite
from support.bench_records import records, trial, verdict_records
from support.pages import html_of, opened
from support.scripted import UNSOUND, Raw, code, edit, plan, repair

from sagecode.bench.ledger import Ledger
from sagecode.config import Config
from sagecode.graph.build import graph
from sagecode.runs import background
from sagecode.runs.choices import Choices
from sagecode.runs.requests import RunRequest
from sagecode.runs.runner import Runner
from sagecode.state.errors import InputError
from sagecode.state.lesson import Lesson
from sagecode.state.options import Options, Settings
from sagecode.state.run import Result, RunState
from sagecode.store.lessons import Lessons
from sagecode.store.runs import Activity
from sagecode.store.store import open_store
from sagecode.ui import diagram, previews, submissions
from sagecode.ui.markup import tag


@pytest.fixture
def store():
    with open_store(Config.load()) as found:
        yield found


def stored(store, goal, status="verified"):
    run = store.new_run()
    result = Result(run_id=run.id, status=status, assurance="ran" if status == "verified" else "none")
    run.create(RunState(goal=goal), Settings(), result)
    return run


def finished(store, job):
    run = store.find(background.RunProcess(job).started.result(120))
    wait_for(lambda: not run.is_active())
    return run


def test_text_and_attributes_are_escaped_and_nested_tags_are_not():
    assert (
        tag("p.a", tag("b", "<i>\x1b"), title='"><') == '<p title="&quot;&gt;&lt;" class="a"><b>&lt;i&gt;\\x1b</b></p>'
    )


def test_the_diagram_has_every_node_and_edge_of_the_compiled_graph_and_counts_visits():
    loop = ["coder", "sandbox", "validator", "analyser", "feedback"]
    groups = list(ElementTree.fromstring(diagram.draw(["planner", *loop, *loop, "coder"])))
    counts = {group.get("data-edge"): group.findtext("text") for group in groups if group.get("data-edge")}
    assert set(counts) == {f"{edge.source}-{edge.target}" for edge in graph.get_graph().edges}
    assert {group.get("data-node") for group in groups} - {None} == set(graph.get_graph().nodes)
    assert (counts["planner-coder"], counts["feedback-coder"], counts["validator-confirm"]) == ("1", "2", None)
    assert [group.get("data-node") for group in groups if "lit" in group.get("class").split()] == ["coder"]


def test_uploads_get_safe_distinct_names_and_ordinary_ones_are_kept():
    given = ["Données (2).csv", "../../x.csv", "C:\\data\\X.csv", "..", "a\0<b>.txt", "-rf", "é" * 300 + ".csv"]
    names = ["Données (2).csv", "x.csv", "X-2.csv", "upload", "a__b_.txt", "rf", "é" * 75 + ".csv"]
    assert submissions.safely_named((name, name.encode()) for name in given) == dict(
        zip(names, map(str.encode, given), strict=True)
    )


def test_only_whole_raster_images_are_previewed_as_pictures():
    Image.new("RGB", (30, 20), "red").save(image := io.BytesIO(), "JPEG")
    assert Image.open(io.BytesIO(previews.as_picture(image.getvalue()))).size == (30, 20)
    assert previews.as_picture(image.getvalue()[:200]) is None
    assert previews.as_picture(b'<svg xmlns="http://www.w3.org/2000/svg"/>') is None


@pytest.mark.slow
def test_bad_input_to_a_background_start_comes_back_as_a_sentence_and_stores_no_run(store):
    choices = Choices.of(use_model=False)
    missing_folder = background.RunProcess(submissions.on_folder("fix", "nowhere", choices)).started
    key_file = background.RunProcess(submissions.build("Read it.", choices, [(".env", b"A=1")])).started
    with pytest.raises(InputError, match=r"nowhere does not exist\.$"):
        missing_folder.result(120)
    with pytest.raises(InputError, match=r"^The input \.env looks like a key file"):
        key_file.result(120)
    assert store.listings() == []


@pytest.mark.slow
def test_a_background_run_reads_the_folders_dotenv_but_not_its_modules(endpoint, store, monkeypatch):
    monkeypatch.delenv("SAGE_HOME")
    monkeypatch.setenv("SAGE_DOTENV", ".env")
    write(Path(), {".env": f"SAGE_HOME={store.home}\n", "pickle.py": "raise SystemExit"})
    endpoint.script(planner=Raw(401, {"error": {"message": "No."}}))
    run = finished(store, submissions.build("Count.", Choices()))
    assert endpoint.seen[0].body["stream"] is True
    page = html_of(opened("run", run=run.id))
    assert "Stopped" in page and tag("p", run.activity().error)[3:-4] in page
    assert endpoint.url in run.activity().error


@pytest.mark.parametrize("holds_the_lock", [False, True], ids=["another run's command", "a batch"])
def test_stop_spares_a_process_that_has_the_recorded_pid_but_is_not_the_runs_own(store, holds_the_lock):
    run = stored(store, "Count.", "running")
    program = "import sys; lock = open(sys.argv[1]); print(flush=True); input()"
    words = [run.lock_path, "sage", "batch"] if holds_the_lock else [__file__, "sage", "run"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with run.locked(), subprocess.Popen([sys.executable, "-c", program, *words], **pipes) as bystander:
        bystander.stdout.readline()
        run.save(Activity(pid=bystander.pid))
        assert "stop it where it was started" in html_of(opened("run", run=run.id).button[0].click().run())
        bystander.communicate(b"\n")
    assert bystander.returncode == 0


@pytest.mark.slow
def test_a_batchs_run_has_no_folder_and_its_pages_work_on_either_store(either_store, endpoint, store):
    endpoint.script(planner=plan(), coder=code("print(6 * 7)"))
    runner, run, settings = Runner(Config.load(), store), store.new_run(), Config.load().settings()
    runner.enqueue(run, RunRequest("run", "Multiply.", Options(), settings))
    assert "Not started" in html_of(opened("run", run=run.id))
    assert runner.finish(run, settings).output_dir == ""
    for view in ("live", "replay", "result"):
        assert "<pre>42</pre>" in html_of(opened("run", run=run.id, view=view, step=99))
    assert (
        submissions.next_change(run, "Add.", Choices()).request.source / "main.py"
    ).read_text().strip() == "print(6 * 7)"


def test_a_benchmark_is_chosen_and_its_trials_lead_to_the_runs_that_remain(store):
    assert "sage bench run" in html_of(opened("benchmarks"))
    ledger, run = Ledger(store.database), stored(store, "Count.")
    made = records(one_shot="F F", adaptive="P -")
    ledger.save(made.setup)
    ledger.save(made.setup.model_copy(update={"name": "later"}))
    ledger.record("café", trial("t0", 1, "one-shot", False, verified=True, reason="<no total>"))
    ledger.record("café", trial("t0", 1, "adaptive", True, run_id=run.id))
    app = opened("benchmarks")
    assert "Missing: 4 of 4" in html_of(app)
    page = html_of(app.selectbox[0].select("café").run())
    assert "Against one-shot" in page and "1 false success<" in page
    assert "False successes by assurance" in page and "Success by attempt" in page and "not recorded" in page
    assert (page.count(f"run?run={run.id}&amp;view=replay"), page.count(">Removed<")) == (1, 1)
    page = html_of(app.button_group[0].set_value("False successes").run())
    assert "&lt;no total&gt;" in page and run.id not in page
    assert "There is no benchmark" in html_of(opened("benchmarks", name="other"))


def test_a_benchmark_of_releases_shows_each_one_with_its_pins(store):
    ledger = Ledger(store.database)
    ledger.save(records(no_model="P -").setup.model_copy(update={"suite": "releases"}))
    ledger.record("café", trial("t0", 1, "no-model", True, pins=["gear<2"], tests_passed=7, tests_wanted=6))
    page = html_of(opened("benchmarks"))
    assert "7 of 6" in page
    assert "gear&lt;2" in page


def test_a_benchmark_of_verdicts_names_the_wrong_versions_that_passed(store):
    ledger, made = Ledger(store.database), verdict_records()
    ledger.save(made.setup)
    for one in made.trials:
        ledger.record(made.setup.name, one)
    page = html_of(opened("benchmarks"))
    assert "t0 off-by-one" in page and "1 of 2 (50%)" in page


def test_the_live_view_shows_a_reply_as_it_arrives(store):
    run = stored(store, "Count.", "running")
    run.save(Activity(pid=1, node="coder", since=1, text="for n in ran"))
    with run.locked():
        assert "<pre>for n in ran</pre>" in html_of(opened("run", run=run.id))


def test_the_live_view_does_not_say_that_a_run_is_starting_while_its_tools_work(store):
    run = stored(store, "Count.", "running")
    run.save(Activity(pid=1, node="tools", since=1))
    with run.locked():
        assert "<b>Starting</b>" not in html_of(opened("run", run=run.id))


@pytest.mark.slow
def test_every_step_replays_and_setbacks_stand_out_and_an_edited_fork_passes(endpoint, sage, store):
    broken = "print('start')\nprint(1 // 0)\n"
    worse = repair(edit("print('start')", "print(int('start'))"))
    hiding = repair(edit("print(1 // 0)", "try:\n    print(1 // 0)\nexcept Exception:\n    pass"))
    endpoint.script(planner=plan(), coder=code(broken), feedback=[worse, hiding], reviewer=UNSOUND)
    run = store.find(sage("run", "Divide.", "--max-iterations", 3, "--json").id)
    pages = [html_of(opened("run", run=run.id, step=step.state.step)) for step in run.steps()]
    setbacks = [page.partition('class="notice step setback"')[2].partition("timeline")[0] for page in pages]
    assert any("rolled back to attempt 1" in text for text in setbacks)
    assert any("The refused repair" in text and "+except Exception:" in text for text in setbacks)
    assert "the iteration budget is spent" in html_of(opened("run", run=run.id))

    choices = Choices(files={"main.py": "print('start')\nprint(1 // 1)\n"})
    fork = finished(store, background.Fork(run.id, 6, choices, submissions.new_folder("Divide.")))
    assert fork.result().status == "verified"
    assert "+print(1 // 1)" in html_of(opened("compare", run=run.id, other=fork.id))


@pytest.mark.slow
def test_replay_shows_the_tests_an_attempts_checks_and_the_ruling(endpoint, sage, store):
    answers = {"tester": suite(DAILY, CAPPED, EMPTY), "coder": code(SLIPPED), "feedback": MEND}
    run = store.find(build_fine(sage, endpoint, judge=PROGRAM_IS_WRONG, **answers).id)
    pages = {}
    for step in run.steps():
        pages.setdefault(step.state.node, html_of(opened("run", run=run.id, step=step.state.step)))
    assert "def test_capped(run):" in pages["tester"]
    assert "def test_capped(run):" not in pages["planner"]
    assert ">for the judge<" in pages["validator"]
    assert "a program that does nothing passes it too" in pages["deliver"]
    assert "<p>The goal says otherwise.</p>" in pages["judge"]
    assert "def test_daily" not in pages["judge"].partition('class="card"')[2].partition("What happened")[0]


@pytest.mark.slow
def test_the_grades_differ_in_words_and_colour_on_every_page(endpoint, sage, store):
    tested = build_fine(sage, endpoint, tester=suite(DAILY)).id
    ran = sage("run", "Print a fine.", "--without", "tests", "--json").id
    low = sage("run", "Print a fine.", "--without", "tests", "--require", "tested", "--json").id
    history = html_of(opened("history"))
    assert 'class="badge good">Tested<' in history
    assert 'class="badge setback">Runs, results unchecked<' in history
    assert 'class="badge bad">Below required assurance<' in history
    comparison = html_of(opened("compare", run=ran, other=tested))
    assert 'verdict setback"><h2>Runs, results unchecked<' in comparison
    assert 'verdict good"><h2>Tested<' in comparison
    assert "+def test_daily(run):" in comparison
    assert 'verdict bad"><h2>Runs, results unchecked<' in html_of(opened("run", run=low))


@pytest.mark.slow
def test_the_start_page_hands_on_a_bug_candidates_and_the_required_assurance(endpoint, store):
    def started(app, button):
        known = len(store.listings())
        next(one for one in app.button if one.label == button).click().run()
        wait_for(lambda: len(store.listings()) > known)
        run = store.find(store.listings()[0].result.run_id)
        wait_for(lambda: not run.is_active())
        return run.start()

    def field(fields, label):
        return next(one for one in fields if one.label.startswith(label))

    endpoint.script(planner=Raw(401, {}), tester=Raw(401, {}))
    app = opened("start")
    app.text_area(key="goal").set_value("Count.")
    app.selectbox(key="build-require").set_value("agreed")
    field(app.number_input, "Candidates").set_value(3)
    options = started(app, "Build it").options
    assert options.candidates == 3
    assert options.require == "agreed"

    app = opened("start")
    app.text_area(key="goal").set_value("Count once.")
    field(app.number_input, "Candidates").set_value(1)
    assert not started(app, "Build it").options.policy.allows_candidates

    app = opened("start")
    field(app.text_input, "Folder").set_value(str(write("fines", {"main.py": RIGHT})))
    field(app.text_area, "What is wrong").set_value("1/2 a day costs nothing")
    assert started(app, "Fix it").goal == "1/2 a day costs nothing"
    assert "Fix: 1/2 a day costs nothing" in html_of(opened("history"))


def test_history_shows_a_page_of_a_thousand_runs_and_searches_them_all(store):
    for number in range(1000):
        stored(store, f"Goal number {number}.", "failed" if number % 100 == 7 else "verified")
    app = opened("history")
    assert html_of(app).count("Goal number") == 25 and "1,000 runs" in html_of(app)
    app.text_input[0].set_value("NUMBER 123.").run()
    assert html_of(app).count("Goal number") == 1 and "Goal number 123." in html_of(app)
    app.text_input[0].set_value("")
    app.button_group[0].set_value("Failed").run()
    assert html_of(app).count("Goal number") == 10


def test_lessons_are_searched(store):
    for module, package in (("yaml", "pyyaml"), ("PIL", "pillow")):
        lesson = Lesson(exception="ModuleNotFoundError", terms=[module], add_requirements=[package])
        Lessons(store.database).learn(lesson, "run")
    page = html_of(opened("lessons").text_input[0].set_value("pillow").run())
    assert "add pillow" in page and "pyyaml" not in page


@pytest.mark.parametrize(("query", "sentence"), [({}, "names no run"), ({"run": "<b>"}, "no run &#x27;&lt;b&gt;")])
def test_a_wrong_address_gets_a_sentence(query, sentence):
    assert sentence in html_of(opened("run", **query))


@pytest.mark.parametrize("step", ["0", "-4", "99", "x"])
def test_a_run_killed_before_its_first_checkpoint_replays_its_request(store, step):
    assert "Step 0" in html_of(opened("run", run=stored(store, "Count.", "running").id, step=step))


def test_a_port_that_is_taken_gets_a_sentence(sage):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = sage("ui", "--port", taken.getsockname()[1], "--no-browser")
    assert (ran.code, "choose another with --port" in ran.err) == (2, True)
