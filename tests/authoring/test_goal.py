import pytest

from sagecode.authoring import goal
from sagecode.dependencies.stated_versions import with_stated_version


@pytest.mark.parametrize(
    ("text", "outputs"),
    [
        ("Plot y = x^2 and save it as plot.png.", ["plot.png"]),
        ("Read sales.csv and write the totals of each month to out/totals.csv", ["out/totals.csv"]),
        ("Write report.txt and summary.json", ["report.txt", "summary.json"]),
        ("Export the table to 'a.xlsx', then print its size", ["a.xlsx"]),
        ("Write a program that reads data.csv", []),
        ("Write a summary of notes.txt", []),
        ("Write out the longest word in words.txt", []),
        ("Count them and store the result in n.txt", ["n.txt"]),
        ("Save the rows from data.csv to clean.csv", ["clean.csv"]),
        ("If it fails, write error.log", []),
        ("Do not write out.txt", []),
        ("Save each one as a file, e.g. 2024.csv", []),
        ("Write page_{n}.html and <name>.txt", []),
        ("Save it to https://example.org/a.json", []),
    ],
)
def test_only_files_that_the_goal_plainly_says_to_write_count(text, outputs):
    assert goal.stated_outputs(text) == outputs


@pytest.mark.parametrize(
    ("text", "prints"),
    [
        ('Add them up and print "All done."', ["All done."]),
        ("Print the line 'Total:' and then the user's total", ["Total:"]),
        ('Print "error" if it is negative', []),
        ('Print "Total: <n>"', []),
        ('Print "Total: X"', []),
        ('Print "name: score" for each', []),
        ('Print "hello" backwards', []),
        ('Count the letters in "hello" and print the count', []),
    ],
)
def test_only_literal_unconditional_text_must_be_printed(text, prints):
    assert goal.stated_prints(text) == prints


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
