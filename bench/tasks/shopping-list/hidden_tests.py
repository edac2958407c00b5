import re

from playwright.sync_api import expect

ODD = "<b>Ben & Jerry's</b>"


def to_buy(page, count):
    expect(page.locator("body")).to_contain_text(re.compile(rf"(?<!\d){count} to buy"), use_inner_text=True)
    page.wait_for_load_state("networkidle")


def add(page, item):
    page.get_by_role("textbox", name="Item").fill(item)
    page.get_by_role("button", name="Add").click()
    page.wait_for_timeout(500)  # an entry that is ignored changes nothing that could be awaited


def box(page, name):
    return page.get_by_role("checkbox", name=name)


def shows(page, *names):
    expect(page.get_by_role("checkbox")).to_have_count(len(names))
    for place, name in enumerate(names):
        expect(page.get_by_role("checkbox").nth(place)).to_have_accessible_name(re.compile(re.escape(name)))


def test_a_shopping_trip(project, browse):
    server = project.serve()
    page = browse(server.url)
    shows(page)
    for count, item in enumerate(["Milk", ODD, "Apples"], 1):
        add(page, item)
        to_buy(page, count)
    add(page, "   ")
    add(page, "MILK")
    box(page, "Milk").click()
    to_buy(page, 2)
    box(page, "Apples").click()
    to_buy(page, 1)
    add(page, "apples")
    to_buy(page, 2)
    page.wait_for_timeout(500)
    server.kill()

    server = project.serve()
    page = browse(server.url)
    shows(page, "Milk", ODD, "Apples")
    expect(box(page, "Milk")).to_be_checked()
    box(page, "Milk").click()
    to_buy(page, 3)
    box(page, "Jerry").click()
    to_buy(page, 2)
    page.get_by_role("button", name="Clear bought").click()
    shows(page, "Milk", "Apples")
    shows(browse(server.url), "Milk", "Apples")
