import csv
import re

HEADER = "date,ticker,action,quantity,price,fee,into\n"
MATCHING = """2024-05-06,ABC,buy,100,1.00,
2024-05-05,ABC,buy,100,2.10,0
2024-04-20,ABC,sell,150,2.80,
2024-04-20,ABC,buy,120,2.00,1.50
2024-04-20,ABC,buy,80,3.25,2.50
2024-04-05,ABC,sell,300,3.00,5
2024-01-10,ABC,buy,1000,2.00,10
2022-05-01,XYZ,buy,100,1,
2022-06-02,XYZ,sell,30,2,
2022-06-01,XYZ,sell,30,2,
2022-06-10,XYZ,buy,40,1.5,
2022-05-03,FND,buy,0.1,100,
2022-05-04,FND,buy,0.2,100.05,
2022-06-02,FND,sell,0.05,110,
2022-06-02,FND,sell,0.1,110.05,
2022-12-01,FND,sell,0.15,90,
"""
SPLITS = """2023-06-01,NA,buy,100,10,
2023-09-01,NA,sell,40,12,
2023-09-10,NA,buy,30,4.50,
2023-09-10,NA,split,3,,
2023-09-20,NA,buy,60,4,
2024-04-06,NA,sell,70,3,1
2023-01-10,0700,buy,1000,0.10,
2023-05-01,0700,sell,1000,0.05,
2023-05-02,0700,split,0.1,,
2023-05-15,0700,buy,150,0.60,
2021-01-04,THR,buy,10,3,0.01
2021-02-01,THR,split,3,,
2021-04-06,THR,sell,10,2,
2021-05-20,THR,sell,5,2,
2021-07-20,THR,sell,15,2,
"""
MERGERS = """2023-01-05,OLD,buy,100,10,,
2023-01-05,BIG,buy,50,30,,
2023-03-01,OLD,sell,40,12,,
2023-03-03,BIG,buy,10,33,,
2023-03-06,BIG,sell,20,35,,
2023-03-08,OLD,buy,10,11,,
2023-03-10,BIG,buy,5,36,,
2023-03-10,OLD,merge,0.5,,,BIG
2023-03-15,OLD,buy,1000,0.07,,
2023-03-20,BIG,split,2,,,
2023-03-25,BIG,buy,30,19,,
2023-03-25,BIG,sell,4,20,,
2023-06-01,BIG,sell,30,21,,
2023-06-02,OLD,sell,100,0.10,,
"""
RENAMES = """2021-01-04,AAA,buy,90,1,,
2021-01-04,CCC,buy,10,7,,
2021-05-04,AAA,sell,30,2,,
2021-05-05,CCC,sell,10,8,,
2021-05-06,CCC,merge,1,,,ZZZ
2021-05-10,AAA,merge,1,,,BBB
2021-05-20,BBB,merge,3,,,CCC
2021-06-03,CCC,buy,30,0.50,,
2021-06-04,ZZZ,buy,4,9,,
2021-06-04,CCC,buy,15,0.60,,
"""


def table(project, name, *columns):
    rows = csv.DictReader(project.read(name).splitlines())
    return [[row[key] if key in ("date", "ticker") else float(row[key]) for key in columns] for row in rows]


def results(project, *exports):
    for sample in project.folder.rglob("trades*.csv"):
        sample.unlink()
    for number, export in enumerate(exports):
        project.write(f"trades ({number}).csv" if number else "trades.csv", export)
    years = re.findall(r"(\d{4}/\d\d): (-?[\d,]+\.\d\d)", project.notebook())
    gains = table(project, "gains.csv", "date", "ticker", "quantity", "proceeds", "cost", "gain")
    return gains, table(project, "holdings.csv", "ticker", "quantity", "cost"), dict(years)


def test_the_order_of_matching(project):
    gains, holdings, years = results(project, HEADER + MATCHING.replace("\n", ",\n"))
    assert gains == [
        ["2022-06-01", "XYZ", 30, 60, 45, 15],
        ["2022-06-02", "FND", 0.15, 16.51, 15.01, 1.5],
        ["2022-06-02", "XYZ", 30, 60, 35, 25],
        ["2022-12-01", "FND", 0.15, 13.5, 15.01, -1.51],
        ["2024-04-05", "ABC", 300, 895, 637.5, 257.5],
        ["2024-04-20", "ABC", 150, 420, 378, 42],
    ]
    assert holdings == [["ABC", 950, 1808.5], ["XYZ", 80, 80]]
    assert years == {"2022/23": "39.99", "2023/24": "257.50", "2024/25": "42.00"}


def test_splits_also_between_a_sale_and_its_match(project):
    gains, holdings, years = results(project, HEADER + SPLITS.replace("\n", ",\n"))
    assert gains == [
        ["2021-04-06", "THR", 10, 20, 10, 10],
        ["2021-05-20", "THR", 5, 10, 5, 5],
        ["2021-07-20", "THR", 15, 30, 15.01, 14.99],
        ["2023-05-01", "0700", 1000, 50, 60, -10],
        ["2023-09-01", "NA", 40, 480, 475, 5],
        ["2024-04-06", "NA", 70, 209, 233.33, -24.33],
    ]
    assert holdings == [["0700", 150, 130], ["NA", 200, 666.67]]
    assert years == {"2021/22": "29.99", "2023/24": "-5.00", "2024/25": "-24.33"}


def test_a_merger_while_both_companies_have_a_sale_waiting(project):
    gains, holdings, years = results(project, HEADER + MERGERS)
    assert gains == [
        ["2023-03-01", "OLD", 40, 480, 670, -190],
        ["2023-03-06", "BIG", 20, 700, 632.5, 67.5],
        ["2023-03-25", "BIG", 4, 80, 76, 4],
        ["2023-06-01", "BIG", 30, 630, 372.82, 257.18],
        ["2023-06-02", "OLD", 100, 10, 7, 3],
    ]
    assert holdings == [["BIG", 156, 1938.68], ["OLD", 900, 63]]
    assert years == {"2022/23": "-118.50", "2023/24": "260.18"}


def test_a_ticker_that_passes_to_another_company(project):
    gains, holdings, _ = results(project, HEADER + RENAMES)
    assert gains == [["2021-05-04", "AAA", 30, 60, 35, 25], ["2021-05-05", "CCC", 10, 80, 78, 2]]
    assert holdings == [["CCC", 225, 79], ["ZZZ", 4, 28]]


def test_exports_that_overlap(project):
    part, split = "2024-02-01,ABC,buy,10,2.50,1.00,\n", "2024-03-04,ABC,split,2,,,\n"
    first = HEADER + "2024-01-10,ABC,buy,100,2.00,,\n" + part * 2
    excel = "\ufeff" + HEADER + "01/02/2024,ABC,buy,10,2.5,1,\n" * 3 + "04/03/2024,ABC,split,2,,,\n"
    excel += "05/04/2024,ABC,sell,26,1.5,,\n"
    last = HEADER + split + "2024-04-05,ABC,sell,26,1.50,,\n" * 2 + "2024-04-05,ABC,sell,26,1.50,0.50,\n"
    gains, holdings, years = results(project, first, excel.replace("\n", "\r\n"), last, first)
    assert gains == [["2024-04-05", "ABC", 78, 116.5, 83.4, 33.1]]
    assert (holdings, years) == ([["ABC", 182, 194.6]], {"2023/24": "33.10"})
