import re

HEADER = "at,customer,country,price,billing\n"
CHANGES = """2025-03-20T12:00:00Z,007,NA,80.00,monthly
2024-03-10T12:00:00Z,007,DE,100.00,monthly
2024-03-11T12:00:00.500Z,7,DE,1200.00,yearly
2025-04-01T03:59:59Z,7,DE,130.00,monthly
2025-04-01T04:00:00Z,7,DE,0,monthly
2024-02-01T04:30:00Z,11,US,10.00,monthly
2024-02-01T04:45:00Z,11,US,0.00,monthly
2025-03-05T00:00:00+09:00,11,US,15.00,monthly
2024-03-01T09:00:00-05:00,12,US,200.00,monthly
2025-03-15T09:00:00-04:00,12,US,0,monthly
2024-06-01T14:00:00+02:00,13,US,99.00,monthly
2024-06-01T12:00:00Z,13,US,0,monthly
2025-03-02T12:00:00Z,13,US,20.00,monthly
2025-03-03T12:00:00Z,13,US,0,monthly
2025-03-04T12:00:00Z,13,US,25.00,monthly
2025-03-06T12:00:00Z,14,FR,500.00,monthly
2025-03-07T12:00:00Z,14,US,0,monthly
"""
LABELS = ["MRR", "Customers", "New", "Returned", "Expansion", "Contraction", "Churn"]


def figures(page):
    shown = {label: float(re.sub(r"[^\d.-]", "", page.metrics[label])) for label in LABELS}
    return {label: value for label, value in shown.items() if value}, page.metrics["Retention"].replace(" ", "")


def test_movements_by_month_and_country(project):
    project.write("changes.csv", HEADER + CHANGES)
    page = project.dashboard()
    months = [f"2024-{month:02}" for month in range(1, 13)] + [f"2025-{month:02}" for month in range(1, 5)]
    assert sorted(page.options["Month"]) == months
    assert figures(page) == ({"MRR": 120, "Customers": 3, "Churn": 130}, "20.0%")
    page.choose("Month", "2025-03")
    march = {"MRR": 250, "Customers": 4, "New": 25, "Returned": 15, "Expansion": 30, "Contraction": 20, "Churn": 200}
    assert figures(page) == (march, "52.5%")
    assert [code for code in page.options["Country"] if code != "FR"] == ["All", "DE", "NA", "US"]
    page.choose("Country", "NA")
    assert figures(page) == ({"MRR": 80, "Customers": 1, "Contraction": 20}, "80.0%")
    page.choose("Month", "2024-09")
    assert figures(page) == ({"MRR": 100, "Customers": 1}, "n/a")
    page.choose("Month", "2024-01")
    assert figures(page) == ({}, "n/a")


def test_rounding_and_a_new_export(project):
    rows = [f"2024-01-10T12:00:00Z,{customer},SE,10.03,yearly\n" for customer in ["a", "b", "c", "d", "null", "N/A"]]
    project.write("changes.csv", HEADER + "".join(rows))
    page = project.dashboard()
    assert figures(page) == ({"MRR": 5.02, "Customers": 6, "New": 5.02}, "n/a")
    rows = ["2024-01-10T12:00:00Z,a,SE,160.00,monthly\n", "2025-01-10T12:00:00Z,a,SE,120.00,yearly\n"]
    project.write("changes.csv", HEADER + "".join(rows))
    page.reload()
    assert figures(page) == ({"MRR": 10, "Customers": 1, "Contraction": 150}, "6.3%")


def test_without_the_file(project):
    for sample in project.folder.rglob("changes.csv"):
        sample.unlink()
    assert project.dashboard().text
