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

    def save(self, title=None, text=None):
        for field, value in [(self.title, title), (self.text, text)]:
            if value is not None:
                field.fill(value)
        self.button.click()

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
    ann.create("Rota", "Nobody yet")
    ann.create("Plan", "See [[Rota]]")
    ann.edit("Plan")
    bob.edit("Rota")
    bob.save("Shifts")
    bob.is_on("Shifts")
    ann.save(text="Ann's version")
    ann.reads(CONFLICT)
    expect(ann.text).to_have_value("Ann's version")
    bob.edit("Plan")
    bob.save(text="Bob got here first")
    bob.is_on("Plan")
    with ann.page.expect_response(lambda response: response.request.method != "GET"):
        ann.save()
    ann.page.wait_for_timeout(1000)  # the warning that is awaited is on the old page too
    ann.reads(CONFLICT)
    assert ann.is_shown("Bob got here first")
    bob.edit("Shifts")
    ann.save()
    ann.is_on("Plan")
    ann.reads("Ann's version")
    ann.edit("Plan")
    ann.save("Agenda")
    ann.is_on("Agenda")
    bob.save(text="Untouched by that rename")
    bob.is_on("Shifts")
