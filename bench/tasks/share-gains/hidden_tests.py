import csv
import re

HEADER = "date,ticker,action,quantity,price,fee\n"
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


def table(project, name, *columns):
    rows = csv.DictReader(project.read(name).splitlines())
    return [[row[key] if key in ("date", "ticker") else float(row[key]) for key in columns] for row in rows]


def results(project, trades):
    project.write("trades.csv", HEADER + trades)
    years = re.findall(r"(\d{4}/\d\d): (-?[\d,]+\.\d\d)", project.notebook())
    gains = table(project, "gains.csv", "date", "ticker", "quantity", "proceeds", "cost", "gain")
    return gains, table(project, "holdings.csv", "ticker", "quantity", "cost"), dict(years)


def test_the_order_of_matching(project):
    gains, holdings, years = results(project, MATCHING)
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
    gains, holdings, years = results(project, SPLITS)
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
