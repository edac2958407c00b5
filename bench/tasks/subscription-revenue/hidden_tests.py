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
YEARLY = """2023-04-01T02:00:00Z,renewed,DE,1200.00,yearly
2024-06-01T12:00:00Z,renewed,DE,0,monthly
2024-09-01T12:00:00Z,renewed,DE,0,yearly
2024-02-29T17:00:00Z,leap,IE,120.00,yearly
2024-03-05T12:00:00Z,leap,IE,0,yearly
2024-01-10T12:00:00Z,stays,DE,240.00,yearly
2024-05-10T12:00:00Z,stays,DE,0,yearly
2024-08-10T12:00:00Z,stays,DE,30.00,monthly
2025-04-02T12:00:00Z,regrets,DE,12.00,yearly
2025-04-03T12:00:00Z,regrets,DE,0,yearly
2024-01-20T12:00:00Z,corrected,DE,2400.00,yearly
2024-01-20T12:00:00Z,corrected,DE,200.00,monthly
2024-02-20T12:00:00Z,corrected,DE,0,yearly
2023-06-15T12:00:00Z,back,DE,600.00,yearly
2023-07-01T12:00:00Z,back,DE,0,yearly
2024-07-02T12:00:00Z,back,DE,0,yearly
2024-08-20T12:00:00Z,back,DE,7.00,monthly
"""
# Each month's MRR tells which month and which country are shown.
GROWING = [
    "2025-01-10T12:00:00Z,Müller,DE,1.00,monthly\n",
    "2025-02-10T12:00:00Z,Müller,DE,2.00,monthly\n",
    "2025-02-10T12:00:00Z,b,FR,20.00,monthly\n",
    "2025-03-10T12:00:00Z,Müller,DE,3.00,monthly\n",
    "2025-04-10T12:00:00Z,b,FR,40.00,monthly\n",
    "2024-12-10T12:00:00Z,c,AT,500.00,monthly\n",
]
LABELS = ["MRR", "Customers", "New", "Returned", "Expansion", "Contraction", "Churn"]


def figures(page):
    shown = {label: float(re.sub(r"[^\d.-]", "", page.metrics[label])) for label in LABELS}
    return {label: value for label, value in shown.items() if value}, page.metrics["Retention"].replace(" ", "")


def export(project, rows):
    project.write("changes.csv", HEADER + "".join(rows) + "END\n")


def mrr(page, *choice):
    if choice:
        page.choose(*choice)
    return figures(page)[0].get("MRR", 0)


def test_movements_by_month_and_country(project):
    export(project, CHANGES)
    page = project.dashboard()
    months = [f"2024-{month:02}" for month in range(1, 13)] + [f"2025-{month:02}" for month in range(1, 5)]
    assert sorted(page.options["Month"]) == months
    assert figures(page) == ({"MRR": 120, "Customers": 3, "Churn": 130}, "20.0%")
    page.choose("Month", "2025-03")
    march = {"MRR": 250, "Customers": 4, "New": 25, "Returned": 15, "Expansion": 30, "Contraction": 20, "Churn": 200}
    assert figures(page) == (march, "52.5%")
    assert page.options["Country"] == ["All", "DE", "NA", "US"]
    page.choose("Country", "NA")
    assert figures(page) == ({"MRR": 80, "Customers": 1, "Contraction": 20}, "80.0%")
    page.choose("Month", "2024-09")
    assert figures(page) == ({"MRR": 100, "Customers": 1}, "n/a")
    page.choose("Month", "2024-01")
    assert figures(page) == ({}, "n/a")


def test_rounding_and_a_new_export(project):
    rows = [f"2024-01-10T12:00:00Z,{customer},SE,10.03,yearly\n" for customer in ["a", "b", "c", "d", "null", "N/A"]]
    export(project, rows)
    page = project.dashboard()
    assert figures(page) == ({"MRR": 5.02, "Customers": 6, "New": 5.02}, "n/a")
    rows = ["2024-01-10T12:00:00Z,a,SE,160.00,monthly\n", "2025-01-10T12:00:00Z,a,SE,120.00,yearly\n"]
    export(project, rows)
    page.reload()
    assert figures(page) == ({"MRR": 10, "Customers": 1, "Contraction": 150}, "6.3%")


def test_a_year_that_is_paid_for_runs_to_its_end(project):
    export(project, YEARLY)
    page = project.dashboard()
    assert (min(page.options["Month"]), max(page.options["Month"])) == ("2023-03", "2025-04")
    assert figures(page) == ({"MRR": 38, "Customers": 3, "New": 1}, "20.6%")
    for month, expected in {
        "2024-02": {"MRR": 180, "Customers": 4, "New": 10, "Churn": 200},
        "2024-06": {"MRR": 130, "Customers": 3, "Churn": 50},
        "2024-08": {"MRR": 147, "Customers": 4, "Returned": 7, "Expansion": 10},
        "2025-01": {"MRR": 147, "Customers": 4},
    }.items():
        page.choose("Month", month)
        assert figures(page)[0] == expected, month
    page.choose("Country", "DE")
    page.choose("Month", "2025-03")
    assert figures(page) == ({"MRR": 37, "Customers": 2, "Churn": 100}, "21.8%")


def test_an_export_that_is_still_being_written(project):
    export(project, GROWING[:1])
    page = project.dashboard()
    whole = (HEADER + "".join(GROWING[:4]) + "END\n").encode()
    for length in [0, 10, whole.rindex("ü".encode()) + 1, len(whole) - 4, len(whole) - 2]:
        project.write("changes.csv", whole[:length])
        page.reload()
        assert mrr(page) == 1, length
    project.write("changes.csv", HEADER + "2025-01-10T12:00:00Z,WESTEND")
    page.reload()
    assert mrr(page) == 1
    for file in project.folder.rglob("changes.csv"):
        file.unlink()
    assert mrr(page, "Country", "DE") == 1
    project.write("changes.csv", whole.replace(b"\n", b"\r\n"))
    page.reload()
    assert mrr(page) == 23


def test_picks_outlast_new_exports(project):
    export(project, GROWING[:3])
    page = project.dashboard()
    export(project, GROWING[:4])
    assert mrr(page, "Country", "DE") == 3
    export(project, GROWING[:5])
    assert mrr(page, "Month", "2025-02") == 2
    export(project, GROWING)
    assert mrr(page, "Country", "FR") == 20
    assert mrr(page, "Month", "2024-12") == 500
    export(project, GROWING[:5])
    assert mrr(page, "Country", "AT") == 43
    export(project, GROWING)
    assert mrr(page, "Country", "DE") == 500
    assert mrr(page, "Month", "2025-01") == 1


def test_a_pick_comes_back_when_it_is_on_offer_again(project):
    export(project, GROWING)
    page = project.dashboard()
    assert mrr(page, "Country", "FR") == 40
    assert (mrr(page, "Month", "2025-01"), page.options["Country"]) == (501, ["All", "AT", "DE"])
    assert [mrr(page, "Month", month) for month in ["2024-12", "2025-03", "2025-01"]] == [500, 20, 501]
    assert mrr(page, "Country", "DE") == 1
    assert mrr(page, "Month", "2025-04") == 3
    assert [mrr(page, "Country", country) for country in ["All", "FR", "All"]] == [543, 40, 543]
    assert mrr(page, "Month", "2025-02") == 522


def test_without_the_file(project):
    for sample in project.folder.rglob("changes.csv"):
        sample.unlink()
    assert project.dashboard().text
