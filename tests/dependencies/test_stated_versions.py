import pytest

from sagecode.dependencies.stated_versions import with_stated_version


@pytest.mark.parametrize(
    ("text", "requirement"),
    [
        ("Use pandas", "pandas"),
        ("Use Pandas >= 2.1, <3 for it", "pandas>=2.1,<3"),
        ("Use pandas 2.2.", "pandas==2.2.*"),
        ("Use pandas version 2.2.3", "pandas==2.2.3"),
        ("Give pandas 3 bamboo sticks, with geopandas==1.0", "pandas"),
    ],
)
def test_only_the_goals_own_version_survives(text, requirement):
    assert with_stated_version("pandas==0.25", text) == requirement
