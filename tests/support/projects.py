"""A broken program, its repair, and the usual way to build a project."""

from support.scripted import edit, repair

BROKEN = "prices = {'tea': 3}\nprint(prices['coffee'] * 2)\n"
FIX = repair(edit("coffee", "tea"))


def build(sage, *flags, goal="Work something out"):
    return sage("run", goal, "-o", "out", "--json", *flags)
