"""What the store promises on both databases, and what only a server can get wrong."""

import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from support import contents, free_port, spawn, wait_for
from support.postgres import PASSWORD
from support.scripted import code, edit, plan, repair

from sagecode.bench.ledger import Ledger
from sagecode.bench.records import Setup, Trial
from sagecode.config import Config
from sagecode.state.lesson import Lesson
from sagecode.state.options import Settings
from sagecode.state.run import Result, RunState
from sagecode.store.checkpoints import Saver, thread
from sagecode.store.database import Busy, Database, StoreError
from sagecode.store.lessons import Lessons
from sagecode.store.runs import Activity
from sagecode.store.store import Store, open_store


@pytest.fixture
def store(either_store):
    with open_store(Config.load()) as opened:
        yield opened


@pytest.fixture
def other(store, either_store, tmp_path):
    """The same store as another process has it; with a server, one on another machine."""
    with Store(tmp_path if either_store else store.home, either_store) as opened:
        yield opened


def created(store, goal="Go"):
    run = store.new_run()
    run.create(RunState(goal=goal), Settings(), Result(run_id=run.id, status="running"))
    return run


def together(*jobs):
    ready = threading.Barrier(len(jobs))
    with ThreadPoolExecutor(len(jobs)) as pool:
        return list(pool.map(lambda job: (ready.wait(), job())[1], jobs))


@pytest.mark.slow
def test_a_killed_run_resumes_elsewhere_and_only_once(sage, endpoint, either_store, monkeypatch, tmp_path):
    release = threading.Event()
    answers = [code("import b"), lambda request: release.wait() and "too late", code({"b.py": "print(1)"})]
    endpoint.script(planner=plan("main.py", "b.py"), coder=answers)
    process = spawn("run", "Go", "-o", "out", "--without", "tests")
    try:
        wait_for(lambda: len(endpoint.seen) == 3)
        if either_store:
            monkeypatch.setenv("SAGE_HOME", str(tmp_path))
        run_id = sage("runs", "--json").json["runs"][0]["run_id"]
        for command in (["resume"], ["rm", run_id]):
            refused = sage(*command)
            assert (refused.code, "already running" in refused.err) == (2, True)
        assert sage("clean").code == 2
    finally:
        process.kill()
        process.communicate()
        release.set()
    wait_for(lambda: "interrupted" in sage("runs").out)
    assert sage("resume").code == 0
    assert (len(endpoint.seen), contents("out")["b.py"]) == (4, b"print(1)\n")
    assert Path(os.environ["SAGE_HOME"], "sage.db").exists() == (either_store is None)
    assert PASSWORD not in sage("export", run_id, "--format", "jsonl").out


@pytest.mark.parametrize("name", ["slot 1", "..", "../a/b\0\ud800", "", "é" * 300], ids=range(5))
def test_a_lock_excludes_threads_and_other_machines(store, other, name):
    def take(database, wanted=name):
        with database.lock(wanted, 0):
            return True

    with store.database.lock(name, 0):
        for database in (store.database, other.database):
            assert database.is_locked(name)
            with pytest.raises(Busy):
                together(lambda database=database: take(database))
            assert take(database, f"{name}2")
    assert not other.database.is_locked(name)
    assert take(other.database)


def test_patient_takers_each_get_their_turn_alone(store, other):
    def count(database):
        for _ in range(20):
            with database.lock("counter", 60):
                Path("count").write_text(str(int(Path("count").read_text()) + 1))

    Path("count").write_text("0")
    together(*[lambda: count(store.database), lambda: count(other.database)] * 2)
    assert Path("count").read_text() == "80"


def test_looking_at_a_lock_never_makes_its_taker_fail(store, other):
    done, seen = threading.Event(), set()

    def look():
        while not done.is_set():
            seen.add(other.database.is_locked("run"))

    def take():
        try:
            for _ in range(200):
                with store.database.lock("run", 0):
                    wait_for(lambda: True in seen)
        finally:
            done.set()

    together(look, look, take)
    assert not store.database.is_locked("run")


def test_removing_a_run_never_takes_a_body_from_another(store, other):
    bodies = [b"shared %d" % number for number in range(5)]

    def churn(opened, order):
        run = opened.new_run()
        for _ in range(40):
            assert [run.blobs.get(digest) for digest in run.blobs.put_all(order)] == order
            opened.remove(run)

    together(lambda: churn(store, bodies), lambda: churn(other, bodies[::-1]))
    assert store.database.query("SELECT * FROM blobs") == []


def test_odd_text_bytes_and_times_are_kept_alike(sage, store):
    run = created(store, "a\0b 100% ? é")
    assert (store.listings()[0].title, run.start().goal) == ("a\ufffdb 100% ? é", "a\0b 100% ? é")
    value = {"short": "\0\ud800", "long": "\0" * 400, "$text": 1}
    assert run.blobs.loads(run.blobs.dumps(value)) == value
    assert run.blobs.get(run.blobs.put(bytes(range(256)))) == bytes(range(256))
    assert sage("show", "\ud800\0").code == 2
    store.database.execute("UPDATE runs SET created = ? WHERE title LIKE '%100%'", 1798187827.1234567)
    assert store.listings()[0].created == 1798187827.1234567


def test_a_failed_transaction_leaves_nothing_and_the_store_goes_on(store):
    with pytest.raises(StoreError, match="cannot be written"), store.database.transaction():
        for _ in range(2):
            store.database.execute("INSERT INTO lessons VALUES (?, ?)", "same", "{}")
    assert Lessons(store.database).all() == []


def test_checkpoints_keep_their_order_when_a_clock_goes_back(store):
    run = created(store)
    saver, config = Saver(run), thread(run.id)
    for step, checkpoint_id in enumerate("cba"):
        checkpoint = {"id": checkpoint_id, "ts": "2026-01-01T00:00:00+00:00", "channel_values": {"step": step}}
        config = saver.put(config, checkpoint, {}, {})
    assert saver.get_tuple(thread(run.id)).checkpoint["id"] == "a"
    assert [step.state.step for step in run.steps()] == [0, 1, 2]


def test_a_lesson_counts_each_run_once(sage, store, other):
    lesson = Lesson(exception="ModuleNotFoundError", terms=["yaml"], add_requirements=["PyYAML"])
    for opened, run_id in ((store, "a"), (other, "a"), (other, "b"), (store, "c")):
        Lessons(opened.database).learn(lesson, run_id)
    Lessons(store.database).rate(lesson.id, "c", worked=False)
    assert [(row["worked"], row["failed"]) for row in sage("lessons", "--json").json["lessons"]] == [(2, 1)]
    Lessons(other.database).forget(lesson.id[:4])
    assert Lessons(store.database).all() == []


def test_a_trial_is_recorded_exactly_once(store, other):
    def record(opened, run_id):
        ledger = Ledger(opened.database)
        ledger.save(Setup(name="first", arms=["adaptive"], tasks=[]))
        verdicts = dict.fromkeys(("verified", "passed", "first_draft_passed"), True)
        costs = dict.fromkeys(("iterations", "model_calls", "prompt_tokens", "completion_tokens", "seconds"), 1)
        for sample in range(1, 11):
            ledger.record("first", Trial(task="t", sample=sample, arm="adaptive", run_id=run_id, **verdicts, **costs))

    together(lambda: record(store, "a"), lambda: record(other, "b"))
    before = Ledger(store.database).records()
    record(other, "late")
    assert [trial.sample for trial in before.trials] == list(range(1, 11))
    assert Ledger(other.database).records("first") == before
    assert Ledger(other.database).trials_of("first", "t", 3) == {"adaptive": before.trials[2]}
    wrong = before.trials[0].model_copy(update={"task": "other", "verified": True, "passed": False})
    Ledger(store.database).record("first", wrong)
    assert Ledger(other.database).misjudged() == [("first", wrong)]


def test_many_may_set_up_a_store_at_once(either_store):
    def count_runs():
        with open_store(Config.load()) as store:
            return len(store.listings())

    assert together(*[count_runs] * 8) == [0] * 8


def test_doctor_names_the_store_and_clean_keeps_its_runs(sage, store, either_store, monkeypatch, tmp_path):
    run = created(store)
    monkeypatch.setenv("SAGE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("UV_OFFLINE", "1")
    said = sage("doctor").said
    assert f"ok    store      {'PostgreSQL' if either_store else 'SQLite'} at" in said
    assert PASSWORD not in said
    assert (sage("clean").code, run.exists()) == (0, True)


def test_opening_sqlite_imports_nothing_heavy():
    program = """if True:
        import sys
        from sagecode.config import Config
        from sagecode.store.database import Database
        Database(Config.load().home).is_locked("run")
        assert not {"pydantic", "dotenv"} & set(sys.modules)
        import sagecode.store.store
        assert not {"psycopg", "langgraph", "filelock"} & set(sys.modules)"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_after_a_restart_the_store_recovers_but_a_lost_lock_stops_its_writes(postgres, database_url, tmp_path):
    with open_store(Config.load()) as store, Store(tmp_path, database_url) as other:
        run = created(store)
        with run.locked():
            postgres.stop()
            try:
                with pytest.raises(StoreError, match="cannot be read"):
                    other.listings()
            finally:
                postgres.start()
            saver = Saver(run)
            with other.find(run.id).locked():
                for write in (
                    lambda: run.save(Activity(note="stale")),
                    lambda: run.blobs.put(b"stale"),
                    lambda: saver.put(thread(run.id), {"id": "stale"}, {}, {}),
                    lambda: saver.put_writes(thread(run.id), [("step", 1)], "task"),
                    lambda: store.erase(run),
                ):
                    with pytest.raises(StoreError, match="lock on"):
                        write()
            assert created(store).exists()
        with run.locked():
            run.save(Activity(note="resumed"))
        assert other.find(run.id).activity().note == "resumed"


def test_a_run_whose_connection_breaks_stops_resumably(sage, endpoint, postgres, database_url):
    def cut(request):
        postgres.sql("SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE application_name = 'sage'")
        return code("print(1)")

    endpoint.script(planner=plan(), coder=[cut, code("print(2)")])
    ran = sage("run", "Go", "-o", "out")
    assert (ran.code, "lock on" in ran.err, "sage resume" in ran.err, os.listdir()) == (3, True, True, [])
    assert (sage("resume").code, len(endpoint.asked("planner"))) == (0, 1)


def test_a_database_that_cannot_be_used_gets_one_sentence_without_the_password(sage, postgres, monkeypatch):
    good, place = postgres.url(), f"127.0.0.1:{postgres.port}"
    malformed = [f"{good}?x=1", good.replace("postgresql", "mysql"), good.replace(place, "[::1"), PASSWORD]
    malformed += [good.replace(PASSWORD, f"1{mark}{PASSWORD}") for mark in "@/%"]
    for url, exit_code, cause in [
        *((url, 2, "must look like") for url in malformed),
        (good.replace(PASSWORD, f"{PASSWORD}2"), 3, "password authentication failed"),
        (good.replace(place, f"127.0.0.1:{free_port()}"), 3, "refused"),
        (postgres.url("absent"), 3, "does not exist"),
        (postgres.new_database("LATIN1"), 2, "encoded as LATIN1"),
    ]:
        monkeypatch.setenv("SAGE_DATABASE_URL", url)
        ran = sage("runs")
        assert (ran.code, cause in ran.err, ran.err.count("\n")) == (exit_code, True, 1), ran.err
        monkeypatch.setenv("SAGE_DEBUG", "1")
        assert PASSWORD not in sage("runs").said
        monkeypatch.delenv("SAGE_DEBUG")


def test_without_the_driver_one_sentence_says_how_to_get_it(sage, monkeypatch):
    monkeypatch.setenv("SAGE_DATABASE_URL", f"postgresql://127.0.0.1:{free_port()}/sage")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "sagecode.store.postgres", raising=False)
    assert 'pip install ".[cluster]"' in sage("runs").err


def test_a_users_tables_and_a_newer_format_are_left_alone(sage, postgres, database_url, tmp_path):
    postgres.sql("CREATE TABLE runs AS SELECT 'mine' AS id; CREATE SCHEMA sagecode CREATE TABLE mine ()", database_url)
    assert "not SAGE's" in sage("runs").err
    postgres.sql("DROP TABLE sagecode.mine", database_url)
    with closing(Database(tmp_path, database_url)) as database:
        database.compact()
        assert database.query("SELECT * FROM runs") == []
        assert database.query("SELECT pg_stat_get_vacuum_count('public.runs'::regclass)") == [(0,)]
        database.execute("UPDATE sage_format SET version = 99")
        database.execute("DROP TABLE calls")
    refused = sage("runs")
    assert (refused.code, "newer SAGE" in refused.err) == (2, True)
    assert postgres.sql("SELECT id, to_regclass('sagecode.calls') FROM runs", database_url) == [("mine", None)]


def test_a_reply_and_the_files_as_they_were_reach_the_disk_before_a_repair_is_applied(sage, endpoint, monkeypatch):
    project, fsync, flushes = Path.cwd(), os.fsync, []
    (project / "main.py").write_text("print(totl)\n")

    def noting(file):
        if Path(f"/proc/self/fd/{file if isinstance(file, int) else file.fileno()}").resolve().name == "sage.db-wal":
            flushes.append((len(endpoint.seen), (project / "main.py").read_text()))
        fsync(file)

    monkeypatch.setattr(os, "fsync", noting)
    endpoint.script(feedback=repair(edit("totl", "5")))
    assert sage("fix", project, "--apply").code == 0
    assert flushes == [(1, "print(totl)\n"), (2, "print(totl)\n"), (2, "print(totl)\n")]
