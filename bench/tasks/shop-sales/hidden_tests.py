import re

SALES = """date,shop,product,quantity,unit_price
2025-01-31,Harbour,Sourdough,300,4.20
2025-01-02,Harbour,Bun,500,0.95
2024-12-24,Old Town,Stollen,10,12.50
2025-01-15,Old Town,Bun,40,1.10
2025-01-16,Old Town,Stollen,6,12.50
2025-01-17,Old Town,Stollen,-3,12.50
"""


def number(shown):
    return round(float(re.sub(r"[^\d.-]", "", str(shown))), 2)


def figures(page):
    return number(page.metrics["Revenue"]), number(page.metrics["Items sold"])


def products(page):
    (table,) = (table for table in page.tables if table and {"Product", "Revenue"} <= set(table[0]))
    return [(row["Product"], number(row["Revenue"])) for row in table]


def test_the_figures_follow_the_drop_downs(project):
    project.write("sales.csv", SALES)
    page = project.dashboard()
    assert page.options["Month"] == ["All", "2024-12", "2025-01"]
    assert (figures(page), page.metrics["Best seller"]) == ((1941.5, 853), "Sourdough")
    assert products(page) == [("Sourdough", 1260), ("Bun", 519), ("Stollen", 162.5)]
    page.choose("Shop", "Old Town")
    assert (figures(page), page.metrics["Best seller"]) == ((206.5, 53), "Stollen")
    page.choose("Month", "2025-01")
    assert products(page) == [("Bun", 44), ("Stollen", 37.5)]
    page.choose("Shop", "Harbour")
    page.choose("Month", "2024-12")
    assert figures(page) == (0, 0)


def test_without_the_file(project):
    for sample in project.folder.rglob("sales.csv"):
        sample.unlink()
    assert project.dashboard().text
