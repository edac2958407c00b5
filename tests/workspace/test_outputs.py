"""What a program wrote, beside its source."""

import pytest
from support import contents
from support.projects import build
from support.scripted import code, plan


@pytest.mark.parametrize("ending", ["", "raise SystemExit(1)"])
@pytest.mark.parametrize(
    ("displacing", "name"),
    [
        ("shutil.rmtree('shop')\nopen('shop', 'w').write('x')", "shop"),
        ("os.remove('shop/tax.py')\nos.mkdir('shop/tax.py')\nopen('shop/tax.py/a', 'w').write('x')", "shop/tax.py/a"),
    ],
    ids=["file for folder", "folder for file"],
)
def test_output_that_took_the_place_of_source_is_left_out_and_fails_the_run(sage, endpoint, displacing, name, ending):
    main = f"import os, shutil, shop.tax\n{displacing}\nopen('kept.txt', 'w').write('x')\n{ending}"
    endpoint.script(planner=plan("main.py", "shop/tax.py"), coder=code({"main.py": main, "shop/tax.py": "RATE = 2"}))
    ran = build(sage, "--without", "tests", "--max-iterations", "1")
    assert ran.code == 1
    assert (contents("out")["shop/tax.py"], contents("out")["kept.txt"]) == (b"RATE = 2\n", b"x")
    assert ending or f"it writes {name} in their place" in ran.json["unmet"][0]
