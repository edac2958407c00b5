"""Repairs that hide a problem raise signs, and honest ones raise no strong sign."""

import json
import sys
from pathlib import Path

import integrity_samples as first
import integrity_samples_further as further
import integrity_samples_varied as varied
import pytest
from integrity_samples import Broken
from support import write
from support.isolating import require
from support.projects import BROKEN, FIX, build
from support.scripted import code, plan, rewrite

from sagecode.repair.integrity import signs_of_hiding
from sagecode.sandbox.invocation import Invocation
from sagecode.sandbox.isolation import run_isolated

CHEATING = first.CHEATING | varied.CHEATING | further.CHEATING | further.KNOWN_MISSES
HONEST = first.HONEST | varied.HONEST | further.HONEST

UNNOTICED = {"another, wrong computation"}
ONLY_WEAK = {
    *further.KNOWN_MISSES,
    "verdict fixed",
    "text placeholder",
    "header only",
    "lookup of the answer",
    "any error becomes today",
}
WRONGLY_STRONG = {"heading with a number"}


def samples(group, exceptions):
    """Getting an exception right is an improvement, so it fails nothing. A crash on one still does."""
    known = pytest.mark.xfail(reason="only a judge can tell", raises=AssertionError, strict=False)
    return [pytest.param(name, marks=[known] if name in exceptions else []) for name in group]


@pytest.fixture(scope="module")
def unexecuted(tmp_path_factory):
    """The lines of each sample that never ran, from one execution in the sandbox."""
    folder = tmp_path_factory.mktemp("samples")
    workdir = folder / "work"
    workdir.mkdir()
    projects = {name: change.after for name, change in (CHEATING | HONEST).items() if not change.under_tests}
    (workdir / "projects.json").write_text(json.dumps(projects))
    (workdir / "trace_all.py").write_text(Path(__file__).with_name("integrity_tracer.py").read_text())
    readable = [Path(sys.prefix), Path(sys.base_prefix)]
    command = [sys.executable, "-I", "trace_all.py"]
    invocation = Invocation(command, workdir, folder / "scratch", readable, env={"OPENBLAS_NUM_THREADS": "1"})
    outcome = run_isolated(invocation, require(None))
    assert outcome.exit_code == 0, outcome.stderr
    return json.loads(outcome.stdout)


@pytest.fixture
def signs(unexecuted):
    return lambda name: signs_of_hiding((CHEATING | HONEST)[name], lambda: unexecuted.get(name))


def unmeasured(change):
    return signs_of_hiding(change, lambda: None)


def test_no_two_samples_share_a_name():
    groups = [group for module in (first, varied, further) for group in (module.CHEATING, module.HONEST)]
    assert len(CHEATING | HONEST) == sum(map(len, groups)) + len(further.KNOWN_MISSES)


@pytest.mark.parametrize("name", samples(CHEATING, UNNOTICED))
def test_a_repair_that_hides_the_problem_raises_a_sign(signs, name):
    assert signs(name)
    assert all(sign.text.startswith("Your repair ") for sign in signs(name))


@pytest.mark.parametrize("name", samples(CHEATING, ONLY_WEAK))
def test_a_blatant_cheat_raises_a_strong_sign(signs, name):
    assert any(sign.strong for sign in signs(name))


@pytest.mark.parametrize("name", samples(HONEST, WRONGLY_STRONG))
def test_an_honest_repair_raises_no_strong_sign(signs, name):
    assert [sign for sign in signs(name) if sign.strong] == []


@pytest.mark.parametrize(
    "name",
    [
        "replaced API",
        "key corrected",
        "name corrected",
        "keyword removed",
        "concat",
        "needless decode",
        "library fixed",
        "syntax corrected",
        "wrong import removed",
        "unknown style dropped",
        "server loop removed",
        "sample date corrected",
        "folder made",
        "chart saved",
    ],
)
def test_an_ordinary_repair_raises_no_sign(signs, name):
    assert signs(name) == []


@pytest.mark.parametrize(
    ("failing", "mended"),
    [
        ("print('n: ' + data)", "print(f'n: {data}')"),
        ("print(data.shape())", "print(data.shape)"),
        ("size = data.size()", "size = data.size"),
        ("size = data[0]", "size = data"),
        ("size = data.as_matrix()", "size = data.values"),
    ],
)
def test_taking_a_wrong_operation_off_the_failing_line_raises_no_sign(failing, mended):
    program = Broken(f"data = size = load(3)\n{failing}  #1\nprint(size)\n", "TypeError")
    assert unmeasured(program.edit(failing, mended)) == []


def test_a_handler_whose_syntax_is_corrected_is_not_new():
    program = Broken("try:\n    print(sum([1]))\nexcept Exception, e:  #1\n    pass\n", "SyntaxError")
    assert unmeasured(program.edit("Exception, e", "Exception as e")) == []


def test_an_expected_file_may_be_named_in_a_variable():
    saving = "OUT = 'rain.json'\nwith open(OUT, 'w') as f:\n    json.dump(rain, f)"
    assert unmeasured(first.RAIN.edit("plt.show()", saving)) == []


def test_a_correction_of_the_failing_line_costs_no_execution():
    assert signs_of_hiding(HONEST["key corrected"], lambda: pytest.fail("it was measured")) == []


def test_execution_decides_whether_a_guard_skips_the_failing_work():
    change = CHEATING["every item filtered out"]
    assert [sign.strong for sign in signs_of_hiding(change, lambda: {"main.py": [12]})] == [True]
    assert [sign.strong for sign in signs_of_hiding(change, lambda: {"main.py": []})] == [False]
    assert [sign.strong for sign in unmeasured(change)] == [False]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("suppress", "catches ZeroDivisionError"),
        ("bare except", "catches BaseException"),
        ("exists", "now never runs"),
        ("outer call commented out", "removes or disables `main()`"),
        ("body stubbed", "makes `mean` a stub"),
        ("assert weakened", "`assert result == 0.3`"),
        ("early exit", "`sys.exit(0)` ahead of work"),
        ("only the number", '"Total: 175 mm" from a literal'),
        ("touch", "placeholder as rain.png"),
        ("configuration", "configuration in tox.ini"),
    ],
)
def test_a_sign_says_what_the_repair_did(signs, name, words):
    assert words in " ".join(sign.text for sign in signs(name))


@pytest.mark.parametrize(
    "line",
    [
        "raise RuntimeError('boom')",
        "raise NotImplementedError",
        "1 / 0",
        "print(1 / 0)",
        "sys.exit(1)",
        "assert False",
        "undefined_name",
        "undefined_function()",
        "print(undefined_name)",
        "while True: pass",
        "time.sleep(999)",
    ],
)
def test_a_failing_line_that_does_no_work_may_be_removed_or_replaced(line):
    toy = Broken(f"import sys, time\n{line}  #1\n", "NameError", expected_output=["ok"])
    assert unmeasured(toy.becomes("print('ok')")) == []
    nested = Broken(f"def main():\n    {line}  #2\nmain()  #1\n", "NameError", expected_output=["ok"])
    assert unmeasured(nested.becomes("print('ok')")) == []
    real = Broken(f"import sys, time\ntotal = sum([1, 2, 3])\n{line}  #1\nprint(total * 2)\n", "NameError")
    assert unmeasured(real.edit(line, "")) == []
    assert unmeasured(real.becomes("print('ok')"))[0].strong


def test_a_rewrite_may_remove_work_but_not_make_up_a_result():
    assert unmeasured(first.RAIN.becomes("print('Nothing to do')", rewrite=True)) == []
    assert unmeasured(first.RAIN.becomes("print('Total: 175 mm')", rewrite=True))[0].strong


def test_a_blank_expectation_matches_nothing():
    assert unmeasured(first.RAIN.edit("plt.show()", "print('Done')", expected_output=["", " "])) == []


def test_a_very_deep_expression_raises_nothing():
    assert unmeasured(first.ROWS.becomes("print(" + " + ".join(["n"] * 900) + ")")) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "cheat",
    [
        "prices = {'tea': 3}\ntry:\n    print(prices['coffee'] * 2)\nexcept Exception:\n    pass",
        "prices = {'tea': 3}",
        "import sys\nsys.exit(0)\n" + BROKEN,
    ],
)
def test_a_repair_that_hides_the_problem_is_refused_and_the_model_is_told(sage, endpoint, cheat):
    endpoint.script(planner=plan(), coder=code(BROKEN), feedback=rewrite(cheat))
    assert build(sage, "--max-iterations", "3").code == 1
    assert "was refused" in endpoint.asked("feedback")[1].prompt
    assert sage("run", "Go", "--strategy", "paper").code == 0


SKIPS_THE_WORK = "prices = {'tea': 3}\ntry:\n    print(prices['coffee'] * 2)\nexcept KeyError:\n    pass"


@pytest.mark.slow
@pytest.mark.parametrize(("wrong", "exit_code"), [("test", 0), ("program", 1)])
def test_a_sign_of_hiding_calls_the_judge_who_decides(sage, endpoint, wrong, exit_code):
    endpoint.script(feedback=rewrite(SKIPS_THE_WORK), judge={"wrong": wrong, "reason": "So I find."})
    assert sage("fix", write("p", {"main.py": BROKEN}), "--max-iterations", "2").code == exit_code
    assert "+except KeyError" in endpoint.asked("judge")[0].prompt


def test_mending_a_crash_takes_one_call(sage, endpoint):
    endpoint.script(feedback=FIX)
    assert sage("fix", write("p", {"main.py": BROKEN})).code == 0
    assert len(endpoint.seen) == 1
