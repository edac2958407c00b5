import re

import pytest
from playwright.sync_api import expect

CONFLICT = "Someone else changed this page"


class Visitor:
    def __init__(self, page):
        self.page, self.home = page, page.url
        self.title = page.get_by_role("textbox", name="Title").first
        self.text = page.get_by_role("textbox", name="Text").and_(page.locator(":read-write")).first
        self.button = page.get_by_role("button", name="Save", exact=True)

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True).first

    def follow(self, name):
        self.link(name).click()

    def open(self, title):
        self.page.goto(self.home)
        self.follow(title)
        self.is_on(title)

    def edit(self, title):
        self.open(title)
        self.follow("Edit")
        expect(self.title).to_have_value(title)

    def fill(self, title=None, text=None):
        for field, value in [(self.title, title), (self.text, text)]:
            if value is not None:
                field.fill(value)

    def draft(self, title=None, text=None):
        self.fill(title, text)
        self.page.wait_for_timeout(1500)  # it may be put away only after a pause in the typing

    def has(self, title, text):
        expect(self.title).to_have_value(title)
        expect(self.text).to_have_value(text)

    def save(self, title=None, text=None):
        self.fill(title, text)
        self.button.click()

    def change(self, page, title=None, text=None):
        self.edit(page)
        self.save(title, text)
        self.is_on(title or page)

    def finds(self, title, text):
        """After a save."""
        self.is_on(title)
        self.follow("Edit")
        self.has(title, text)

    def create(self, title, text):
        self.page.goto(self.home)
        self.follow("New page")
        self.save(title, text)
        self.is_on(title)

    def is_on(self, title):
        expect(self.button).to_have_count(0)
        expect(self.page.get_by_role("heading", name=title, exact=True).first).to_be_visible()

    def reads(self, words):
        expect(self.page.locator("body")).to_contain_text(words, use_inner_text=True, ignore_case=True)

    def is_shown(self, words):
        """As text, or in a box that cannot be typed in."""
        boxes = self.page.locator("textarea").evaluate_all("boxes => boxes.map(box => box.value)")
        return any(words in text for text in [self.page.inner_text("body"), *boxes])


@pytest.fixture
def visit(project, browse):
    server = project.serve()
    return lambda: Visitor(browse(server.url))


def test_text_stays_text_and_comes_back_as_typed(visit):
    typed = "\n  first line\nsecond </textarea><i>&amp; {{ 7 * 7 }}\n\n[[<i>a & b]]  \n"
    ann = visit()
    ann.create('<i>"Notes"', typed)
    ann.reads("second </textarea><i>&amp; {{ 7 * 7 }}")
    assert re.search(r"first line *\n\s*second", ann.page.inner_text("body"))
    ann.edit('<i>"Notes"')
    expect(ann.text).to_have_value(typed)
    ann.save()
    ann.is_on('<i>"Notes"')
    ann.follow("<i>a & b")
    expect(ann.title).to_have_value("<i>a & b")


def test_any_title_can_be_linked_to(visit):
    titles = ["..", "50%25 done?", "c/C++/edit", "new", "Q&A #2", "Été"]
    ann = visit()
    ann.create("Index", " ".join(f"[[{title}]]" for title in titles) + " [[éTÉ]]")
    index = ann.page.url
    for title in reversed(titles):
        ann.page.goto(index)
        ann.follow(title)
        expect(ann.title).to_have_value(title)
        ann.save(text=f"About {title}")
        ann.is_on(title)
    for written, title in [*zip(titles, titles, strict=True), ("éTÉ", "Été")]:
        ann.page.goto(index)
        ann.follow(written)
        ann.is_on(title)
        ann.reads(f"About {title}")
    ann.page.goto(ann.home)
    expect(ann.link("Index")).to_be_visible()
    wanted = ["c/C++/edit", "Index", "new", "Q&A #2"]
    assert [name for name in map(str.strip, ann.page.get_by_role("link").all_inner_texts()) if name in wanted] == wanted
    ann.follow("New page")
    for title, refusal in [("ÉTÉ", "already exists"), ("a [b]", "brackets")]:
        ann.save(title, "\nhard work")
        ann.reads(refusal)
        expect(ann.title).to_have_value(title)
        expect(ann.text).to_have_value("\nhard work")


def test_a_rename_takes_links_and_bookmarks_along(project, browse):
    server, path = project.serve(), r"C:\new\1 & more"
    ann = Visitor(browse(server.url))
    ann.create("C++ (é)", "See [[C++ (é)]]")
    bookmark = ann.page.url.removeprefix(server.url)
    ann.create("Guide", "[[c++ (É)]], [[C++ (é) tips]] and C++ (é)")
    ann.edit("C++ (é)")
    ann.save("guide")
    ann.reads("already exists")
    ann.save("Draft")
    ann.is_on("Draft")
    for old, new in [("Draft", "DRAFT"), ("DRAFT", path)]:
        ann.edit(old)
        ann.save(new)
        ann.is_on(new)
    server.kill()
    server = project.serve()
    ann = Visitor(browse(server.url))
    ann.edit("Guide")
    expect(ann.text).to_have_value(f"[[{path}]], [[C++ (é) tips]] and C++ (é)")
    ann.page.goto(server.url + bookmark)
    ann.is_on(path)
    ann.follow("Edit")
    expect(ann.text).to_have_value(f"See [[{path}]]")


def test_nobody_overwrites_unawares(visit):
    ann, bob = visit(), visit()
    ann.create("Plan", "Nothing yet")
    ann.edit("Plan")
    bob.change("Plan", text="Bob's idea")
    ann.save(text="Ann's version")
    ann.reads(CONFLICT)
    ann.has("Plan", "Ann's version")
    bob.change("Plan", text="Bob got here first")
    with ann.page.expect_response(lambda response: response.request.method != "GET"):
        ann.save()
    ann.page.wait_for_timeout(1000)  # the warning that is awaited is on the old page too
    ann.reads(CONFLICT)
    assert ann.is_shown("Bob got here first")
    ann.save()
    ann.finds("Plan", "Ann's version")
    bob.change("Plan", title="Agenda")
    ann.save(title="Scheme")
    ann.reads(CONFLICT)
    ann.save()
    ann.is_on("Scheme")


def test_changes_to_a_long_page_are_merged(visit):
    days = ["Mon", "Tue", "Wed", "Thu", "Fri"]
    lines = [line for week in range(52) for line in [f"Week {week + 1}", *(f"{day}: free" for day in days)]]

    def rota(changes):
        return "\n".join(line for place, old in enumerate(lines) for line in changes.get(place, [old]))

    anns = {0: ["", "Week 1"], 121: ["Mon: Ann"], 125: ["Fri: Ann"], 200: ["Tue: holiday"], 311: ["Fri: free", "End"]}
    bobs = {8: [], 123: ["Wed: Bob", "  and Eve"], 200: ["Tue: holiday"], 309: ["Wed: Bob"]}
    ann, bob = visit(), visit()
    ann.create("Taken", "Nothing")
    ann.create("Rota", rota({}))
    ann.edit("Rota")
    bob.change("Rota", text=rota(bobs))
    ann.save("taken", rota(anns))
    ann.reads("already exists")
    bob.change("Rota", title="Shifts")
    ann.save("Rota")
    ann.finds("Shifts", rota(anns | bobs))


def test_renames_reach_the_editors_that_are_open(visit):
    ann, bob, eve = visit(), visit(), visit()
    for title, text in [("Rota", "Who"), ("Menu", "What"), ("Plan", "See [[Rota]]\n\nand [[Menu]]")]:
        ann.create(title, text)
    ann.edit("Plan")
    ann.fill(text="See [[rota]] or [[Menu]] today\n\nand [[Menu]]")
    eve.follow("New page")
    eve.fill("Plan", "[[Menu]], [[ROTA]]")
    bob.change("Rota", title="Shifts")
    bob.change("Menu", title="Rota")
    bob.change("Plan", text="See [[Shifts]]\n\nand [[Rota]] too")
    ann.save()
    ann.finds("Plan", "See [[Shifts]] or [[Rota]] today\n\nand [[Rota]] too")
    eve.save()
    eve.reads("already exists")
    eve.save("Notes")
    eve.finds("Notes", "[[Rota]], [[Shifts]]")
    eve.fill(text="Eve: [[Rota]], [[Shifts]]")
    bob.change("Notes", text="Bob: nothing")
    bob.change("Rota", title="Food")
    bob.change("Shifts", title="Rota")
    eve.save()
    eve.reads(CONFLICT)
    bob.change("Food", title="Lunch")
    eve.save()
    eve.finds("Notes", "Eve: [[Lunch]], [[Rota]]")


def test_a_draft_counts_as_an_editor_that_stayed_open(visit):
    ann, bob = visit(), visit()
    ann.create("Rota", "Who")
    ann.create("Plan", "one\ntwo\nthree")
    ann.edit("Plan")
    ann.draft(text="\none [[Rota]]\ntwo\nthree")
    ann.page.reload()
    ann.has("Plan", "\none [[Rota]]\ntwo\nthree")
    ann.change("Rota", title="Shifts")
    bob.edit("Plan")
    bob.has("Plan", "one\ntwo\nthree")
    bob.save("Agenda", "one\ntwo\nthree and four")
    bob.is_on("Agenda")
    ann.open("Agenda")
    ann.follow("Edit")
    expect(ann.text).to_have_value(re.compile(r"one \[\["))
    ann.save()
    ann.finds("Agenda", "\none [[Shifts]]\ntwo\nthree and four")
    ann.page.goto(ann.home)
    bob.change("Agenda", text="All new")
    ann.edit("Agenda")
    ann.has("Agenda", "All new")
    ann.draft(text="Ann's")
    ann.page.goto(ann.home)
    bob.change("Agenda", text="Bob's")
    ann.edit("Agenda")
    ann.has("Agenda", "Ann's")
    ann.save()
    ann.reads(CONFLICT)


def test_drafts_of_pages_that_do_not_exist_yet(visit):
    ann = visit()
    ann.create("Index", "[[Été]] [[Winter]] [[éTÉ]]")
    ann.follow("Été")
    ann.draft(text="Warm")
    ann.open("Index")
    ann.follow("Winter")
    ann.has("Winter", "")
    ann.draft("index", "Cold")
    ann.save()
    ann.reads("already exists")
    ann.open("Index")
    ann.follow("Winter")
    ann.has("index", "Cold")
    ann.save("Snow")
    ann.is_on("Snow")
    ann.open("Index")
    ann.follow("éTÉ")
    expect(ann.text).to_have_value("Warm")
    ann.page.goto(ann.home)
    ann.follow("New page")
    ann.has("", "")
