"""Each job on a folder, started from its form."""

import pytest
from playwright.sync_api import expect
from support import contents, write
from support.browser import click, sees, stands, tab, type_in

pytestmark = pytest.mark.slow


def test_the_demonstration_plants_faults_that_tests_catch_or_miss(page):
    page.goto("/")
    click(page, "See it plant faults")
    stands(page, "Partly tested")
    sees(page, "The tests caught")
    tab(page, "Checks")
    for outcome in ("caught", "survived"):
        expect(page.locator("tr", has_text="alerts.py:").get_by_text(outcome).first).to_be_visible()


def test_a_failed_check_opens_with_what_was_expected_and_what_happened(page):
    folder = write("p", {"main.py": "raise ValueError('\\x1b[31mno rows\\x1b[0m')\n"})
    page.goto("/")
    tab(page, "Check")
    type_in(page, "Folder to check", str(folder.absolute()))
    click(page, "Check it")
    stands(page, "Failed")
    expect(page.locator(".verdict p").first).to_contain_text(
        "Expected that it runs without an error; instead: ValueError: no rows"
    )


def test_an_upgrade_is_shown_as_a_table_and_leaves_the_folder_alone(page):
    folder = write("p", {"main.py": "import six\nprint(six.PY3)\n", "requirements.txt": "six==1.15.0\n"})
    before = contents(folder)
    page.goto("/")
    tab(page, "Upgrade")
    type_in(page, "Folder to upgrade", str(folder.absolute()))
    page.get_by_text("Migrate by rules alone").click()
    click(page, "Upgrade it")
    expect(page.locator(".summary tr", has_text="six")).to_contain_text("1.15.0", timeout=120_000)
    sees(page, "is unchanged")
    assert contents(folder) == before
