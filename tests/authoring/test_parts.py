"""A large project is written in parts, and its clauses may quote a document."""

from pathlib import Path

import pytest
from support import write
from support.acceptance import TEST_IS_WRONG, mutants, suite
from support.scripted import code, edit, plan, repair

from sagecode.workspace.preview import preview

pytestmark = pytest.mark.slow

RULES = {"double": "n * 2", "square": "n * n", "negate": "-n"}
CLAUSES = [f"{name} prints {rule}" for name, rule in RULES.items()]
GOAL = ". ".join(CLAUSES)
PLAN = plan("main.py", *(f"{name}.py" for name in RULES)) | {
    "parts": [{"name": name, "files": [f"{name}.py"], "clauses": [CLAUSES[at]]} for at, name in enumerate(RULES)]
}
TESTS = [
    suite(f'def test_{name}(run):\n    """Clause {number}"""\n    assert run("{name}", 5).stdout == "{result}\\n"')
    for number, (name, result) in enumerate(zip(RULES, (10, 25, -5), strict=True), 1)
]
FAULTS = [mutants((at, rule, "0"), path=f"{name}.py") for at, (name, rule) in enumerate(RULES.items(), 1)]


def draft(number, **others):
    names = list(RULES)[:number]
    main = f"import sys\nimport {', '.join(names)}\n"
    main += "if sys.argv[1:]:\n    print(globals()[sys.argv[1]].of(int(sys.argv[2])))\nelse:\n    print('usage')"
    rules = {names[-1]: RULES[names[-1]]} | others
    return code({"main.py": main} | {f"{name}.py": f"def of(n):\n    return {rule}" for name, rule in rules.items()})


def build(sage, endpoint, *flags, goal=GOAL, **answers):
    usual = {"planner": PLAN, "tester": TESTS, "coder": [draft(1), draft(2), draft(3)], "mutator": FAULTS}
    endpoint.script(**usual | answers)
    return sage("run", goal, "-o", "out", "--json", *flags)


def test_three_parts_are_each_tested_written_and_challenged(sage, endpoint):
    ran = build(sage, endpoint, "--max-iterations", "1")
    assert (ran.code, ran.json["assurance"], ran.json["model_calls"]) == (0, "tested", 10)
    assert [clause["outcome"] for clause in ran.json["clauses"]] == ["passed"] * 3
    assert ran.json["mutants"]["caught"] == 3
    assert not any("def of" in request.prompt for request in endpoint.asked("tester"))
    assert "return n * 2" not in endpoint.asked("coder")[-1].prompt
    assert "part 2 of 3" in sage("show", ran.id).out


def test_a_spent_budget_leaves_a_working_part_and_is_resumed(sage, endpoint):
    ran = build(sage, endpoint, "--max-tokens", "2900")
    assert (ran.code, ran.json["stop_reason"]) == (1, "max_tokens")
    assert [text.partition(": ")[2] for text in ran.json["unmet"]] == CLAUSES[1:]
    assert [path.name for path in Path("out/tests").glob("test_*")] == ["test_fine.py"]
    resumed = sage("resume", ran.id, "--max-tokens", "200000", "--json")
    assert (resumed.code, resumed.json["model_calls"]) == (0, 10)
    assert Path("out/negate.py").exists()


def test_a_part_that_breaks_an_earlier_one_is_never_delivered(sage, endpoint):
    drafts = [draft(1), draft(2, double="n * 3"), draft(3)]
    ran = build(sage, endpoint, "--max-iterations", "1", coder=drafts, judge=TEST_IS_WRONG)
    assert (ran.code, ran.json["stop_reason"]) == (1, "max_iterations")
    assert "test_double" in ran.json["unmet"][0]
    assert "n * 2" in Path("out/double.py").read_text()
    assert not Path("out/square.py").exists()
    assert sage("show", ran.id).code == 0
    endpoint.script(feedback=repair(edit("n * 3", "n + n", "double.py")))
    assert sage("resume", ran.id, "--max-iterations", "2").code == 0
    assert len(endpoint.asked("tester")) == 3


def test_clauses_quote_a_specification_and_expectations_bind_in_the_last_part(sage, endpoint):
    write(".", {"spec.md": "\n".join(CLAUSES)})
    flags = ["--input", "spec.md", "--expect-output", "absent", "--max-iterations", "1"]
    ran = build(sage, endpoint, *flags, goal="Build what spec.md says", planner=PLAN | {"specified_in": ["spec.md"]})
    assert ran.code == 1
    assert [(one["text"], one["outcome"]) for one in ran.json["clauses"][:3]] == [
        *zip(CLAUSES, ["passed", "passed", "untested"], strict=True)
    ]


def test_a_short_document_is_shown_whole_and_a_long_one_begun():
    assert "Rule 400." in preview("spec.md", "".join(f"Rule {n}.\n" for n in range(800)).encode())
    assert preview("spec.md", b"A rule.\n" * 8000).endswith("…")
    assert "cannot be read" in preview("spec.pdf", b"%PDF-1.4 and no more")
