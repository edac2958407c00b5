"""A project that says how it is built must build."""

import pytest
from support import write

SHOP = {
    "shop/__init__.py": "RATE = 2\n",
    "tests/test_shop.py": "import shop\ndef test_rate():\n    assert shop.RATE == 2\n",
}


@pytest.mark.slow
def test_a_build_system_that_pip_refuses_fails(sage):
    manifest = '[build-system]\nrequires = "setuptools"\n[project]\nname = "shop"\nversion = "1"\n'
    ran = sage("check", write("p", SHOP | {"pyproject.toml": manifest}), "--json")
    assert (ran.code, "pyproject.toml is not valid" in str(ran.json["unmet"])) == (1, True)
