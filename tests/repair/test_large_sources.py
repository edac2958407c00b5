"""A source file that is too large to analyse is still run, and a model can repair it."""

import ast

from support import contents, write
from support.scripted import edit, repair

PADDING = "".join(f"# {number} {'x' * 100}\n" for number in range(11_000))
BROKEN = f"{PADDING}from collections import Mapping\nprint(Mapping)\n"


def test_a_huge_file_is_never_parsed_and_an_edit_to_it_is_not_taken_on_trust(sage, endpoint, monkeypatch):
    sizes, parse = [0], ast.parse

    def measured(source, *arguments, **options):
        sizes.append(len(source))
        return parse(source, *arguments, **options)

    monkeypatch.setattr(ast, "parse", measured)
    endpoint.script(feedback=repair(edit("from collections import", "from collections.abc import")))
    ran = sage("fix", write("p", {"main.py": BROKEN}), "--apply", "--without", "older-releases", "--json")
    assert max(sizes) < len(PADDING)
    assert (ran.code, contents("p")["main.py"].decode()) == (0, BROKEN.replace("collections", "collections.abc"))
    assert "from collections import Mapping" in endpoint.asked("feedback")[0].prompt
    assert "over 1 MB are run but not analysed" in " ".join(ran.json["gaps"])
    assert "+from collections.abc import" in endpoint.asked("reviewer")[0].prompt
