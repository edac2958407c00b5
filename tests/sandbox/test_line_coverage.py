"""The statements that no process ran."""

import pytest
from support import free_port

MAIN = """
    import sys

    def half(number):
        "A docstring is no statement."
        return (number
                / 2)

    if sys.argv[1:]:
        print(half(4))
    else:  # pragma: no cover
        print("nothing")
"""


@pytest.mark.slow
@pytest.mark.parametrize("isolation", ["bubblewrap", "landlock"], indirect=True)
def test_a_subprocess_in_a_copy_of_the_project_counts(execute, isolation):
    test = """
        import shutil, subprocess, sys

        def test_it(tmp_path):
            copy = shutil.copytree(".", tmp_path / "project")
            subprocess.run([sys.executable, "main.py", "4"], cwd=copy, check=True)
            (copy / "unused.py").write_text("print(1)")
            subprocess.run([sys.executable, "unused.py"], cwd=copy, check=True)
    """
    files = {"main.py": MAIN, "unused.py": "a = 1\n\nb = 2", "test_it.py": test, ".coveragerc": "[run]\nomit = *"}
    execution = execute(files, "pytest", isolation=isolation, measure=["main.py", "unused.py"])
    assert execution.exit_code == 0
    assert execution.unexecuted == {"main.py": [11], "unused.py": [1, 3]}


def test_an_entry_point_is_measured_and_does_not_see_the_tool(execute):
    files = {"main.py": MAIN + "    import coverage\n", "coverage.py": "print('insured')"}
    execution = execute(files, packages=[], measure=["main.py"])
    assert execution.unexecuted == {"main.py": [5, 9]}
    assert execution.stdout == "nothing\ninsured\n"
    assert execution.stderr == ""


def test_forked_and_terminated_processes_count(execute):
    main = """
        import multiprocessing, subprocess, sys
        def work(number):
            return number
        with multiprocessing.get_context("fork").Pool(2) as pool:
            pool.map(work, [1, 2])
            pool.close()  # a SIGTERM just before a worker blocks is not seen by Python, which would then wait for ever
            pool.join()
        server = subprocess.Popen([sys.executable, "server.py"], stdout=subprocess.PIPE)
        server.stdout.readline()
        server.terminate()
        print(server.wait())
    """
    files = {"main.py": main, "server.py": "import time\nprint('up'); time.sleep(600)\nprint('never')"}
    execution = execute(files, packages=[], measure=list(files))
    assert execution.unexecuted == {"main.py": [], "server.py": [3]}
    assert execution.stdout == "-15\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "expected"), [("pytest --cov", {"main.py": [5, 9]}), ("coverage run main.py", None)]
)
def test_the_projects_own_coverage_tool_gives_no_false_lines(execute, command, expected):
    files = {"main.py": MAIN, "test_it.py": "import sys\ndef test_it():\n    del sys.argv[1:]\n    import main"}
    execution = execute(files, command, ["pytest", "pytest-cov"], measure=["main.py"])
    assert execution.exit_code == 0
    assert execution.unexecuted == expected


def test_a_run_that_hits_a_limit_has_no_measurement(execute):
    execution = execute({"main.py": "while True: pass"}, packages=[], measure=["main.py"], seconds=1)
    assert execution.limit == "the time limit of 1 s"
    assert execution.unexecuted is None


def test_the_program_still_runs_when_the_index_is_down(execute, monkeypatch, tmp_path):
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{free_port()}/simple")
    monkeypatch.setenv("UV_HTTP_RETRIES", "0")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path))
    execution = execute({"main.py": MAIN}, packages=[], measure=["main.py"])
    assert execution.stdout == "nothing\n"
    assert execution.unexecuted is None
