import csv

RUNS = """date,km,time
2025-01-01,10.0,1:02:00
2024-12-30,5.0,25:00
2024-12-31,3.0,12:02
2024-12-31,2.2,
2025-03-10,8.0,
2025-01-02,5.5,30:58
2025-01-04,4.9,20:00
2024-11-20,10.0,59:58
"""


def test_the_summary_of_a_log(project):
    project.write("runs.csv", RUNS)
    shown = project.notebook()
    rows = csv.DictReader(project.read("monthly.csv").splitlines())
    assert [(row["month"], int(row["runs"]), float(row["km"]), row["pace"]) for row in rows] == [
        ("2024-11", 1, 10.0, "6:00"),
        ("2024-12", 3, 10.2, "4:38"),
        ("2025-01", 3, 20.4, "5:32"),
        ("2025-03", 1, 8.0, ""),
    ]
    assert "Longest streak: 4 days" in shown
    assert "Fastest: 2024-12-30" in shown
    assert project.read("runs.csv") == RUNS
