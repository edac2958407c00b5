"""What the model is told about a failure."""

import pytest
from support import write
from support.scripted import edit, repair


def test_the_model_gets_values_signatures_causes_and_static_findings(sage, endpoint):
    main = (
        "import pandas as pd\nimport till\n\nsales = pd.DataFrame({'dish': ['tea'], 'sold': [2]})\n"
        "try:\n    sales.groupby('dish')['amount'].sum()\nexcept KeyError as error:\n"
        "    raise ValueError(sales.describe(include='all').shape) from error\nfrom till import tax\n"
    )
    write("p", {"main.py": main, "till.py": "def total():\n    return subtotal\n"})
    endpoint.script(feedback=repair())
    sage("fix", "p", "--max-iterations", "2", "--without", "older-releases")
    for fact in (
        "KeyError: 'Column not found: amount'\nmain.py:6: sales.groupby(",
        "The project catches it, and raises ValueError: (",
        "sales = DataFrame shape=(1, 2) columns={'dish': str, 'sold': int64}",
        "Real signature: sales.groupby(by=None",
        "till.py:2: undefined name 'subtotal'",
        "till.py does not define tax; it has total",
        "Installed: pandas 3.",
    ):
        assert fact in endpoint.seen[0].prompt


@pytest.mark.slow
def test_an_endless_loop_is_a_bug_and_the_model_hears_where(sage, endpoint):
    write("p", {"main.py": "n = 0\ntotal = 0\nwhile n < 3: total += n\nprint(total)\n"})
    endpoint.script(feedback=repair(edit("total += n", "total += n; n += 1")))
    assert sage("fix", "p", "--timeout", "2").code == 0
    assert "main.py:3: while n < 3" in endpoint.seen[0].prompt
