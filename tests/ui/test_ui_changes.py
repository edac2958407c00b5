"""Next change, in a real browser."""

import zipfile

import pytest
from playwright.sync_api import expect
from support import write
from support.browser import click, sees, stands, type_in
from support.projects import build
from support.scripted import code, plan

pytestmark = pytest.mark.slow


def ask_for_a_change(page, run_id, wish):
    page.goto("/history")
    page.locator(f'a[href*="{run_id}"]').first.click()
    type_in(page, "Next change", wish)
    click(page, "Make the change")
    expect(page.locator("h1")).to_have_text(wish)


def test_a_changes_download_holds_the_new_output(endpoint, sage, page):
    endpoint.script(planner=plan(), coder=code("open('total.txt', 'w').write(str(1 + 2))"))
    run_id = build(sage, "--without", "tests").id
    endpoint.script(coder=code("open('total.txt', 'w').write(str(2 * 3))\nopen('mean.txt', 'w').write(str(6 // 3))"))
    ask_for_a_change(page, run_id, "Double it, and write the mean")
    stands(page, "Below required assurance")
    with page.expect_download() as download:
        click(page, "Download the project")
    with zipfile.ZipFile(download.value.path()) as archive:
        assert (archive.read("total.txt"), archive.read("mean.txt")) == (b"6", b"2")
        assert b"Double it" in archive.read("README.md") and b"Double it" in archive.read(".sage.json")


def test_what_a_fix_expected_binds_the_next_change(endpoint, sage, page):
    """The fix wrote to no folder, so the expectation can only come from the run on the page."""
    write("p", {"main.py": "print('Total:', sum([1, 2]))"})
    run_id = sage("fix", "p", "--expect-output", "Total: 3", "--max-iterations", "1", "--json").id
    endpoint.script(planner=plan(), coder=code("print('Mean:', sum([1, 2]) / 2)"))
    ask_for_a_change(page, run_id, "Also print the mean")
    stands(page, "Failed")
    sees(page, 'prints "Total: 3"')
