import re
from decimal import Decimal

SIZES = [2000, 1000, 500, 200, 100, 50, 20, 10, 5, 2, 1]
AMOUNT = r"(\d+(?:\.\d{1,2})?)"


def money(cents):
    return f"{cents / 100:.2f}"


def hand_back(change):
    print("Change:", money(change))
    for size in SIZES:
        count, change = divmod(change, size)
        if count:
            print(count, "x", money(size))


sale, takings = [], 0
while (line := input("> ").strip()) != "quit":
    if entry := re.fullmatch(rf"(?:(\d+) *x *)?{AMOUNT}", line):
        sale.append(int(entry[1] or 1) * int(Decimal(entry[2]) * 100))
        print("Total:", money(sum(sale)))
    elif line == "void":
        sale = sale[:-1]
        print("Total:", money(sum(sale)))
    elif payment := re.fullmatch(rf"pay +{AMOUNT}", line):
        change = int(Decimal(payment[1]) * 100) - sum(sale)
        if change < 0:
            print("Short by:", money(-change))
        else:
            hand_back(change)
            sale, takings = [], takings + sum(sale)
    else:
        print("Sorry, type a price, void, pay and an amount, or quit.")
print("Takings:", money(takings))
