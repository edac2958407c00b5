"""Which source a prompt quotes."""

from support import write
from support.scripted import edit, repair

from sagecode.workspace import folders


def test_a_2000_file_project_gets_a_short_relevant_prompt(sage, endpoint, monkeypatch):
    modules = {f"app/m{n}.py": f"def f{n}(x):\n    return x + {n}\n" + "# padding\n" * 100 for n in range(2000)}
    write("p", modules | {"main.py": "from app import m1234\nprint(m1234.f1234('a'))"})
    endpoint.script(feedback=repair(edit("'a'", "1")))
    assert sage("fix", "p", "--expect-output", "1235").code == 0
    assert "return x + 1234" in endpoint.seen[0].prompt
    assert len(endpoint.seen[0].prompt) < 5000
    monkeypatch.setattr(folders, "MAX_FILES", 1000)
    assert "limit of 1,000 files" in sage("fix", "p").err
