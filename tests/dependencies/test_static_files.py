"""A Django site whose tests need its static files collected."""

import pytest
from support import contents, write

pytestmark = pytest.mark.slow

MANAGE = """import os, sys
from django.core.management import execute_from_command_line

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
execute_from_command_line(sys.argv)
"""
SETTINGS = """SECRET_KEY, DEBUG, STATIC_URL, STATICFILES_DIRS = "k", True, "/static/", ["assets"]
INSTALLED_APPS, ROOT_URLCONF, urlpatterns = ["django.contrib.staticfiles"], "settings", []
if {}:
    STATIC_ROOT = "collected"
    STORAGES = dict(staticfiles=dict(BACKEND="django.contrib.staticfiles.storage.ManifestStaticFilesStorage"))
"""
TESTS = """from django.templatetags.static import static
from django.test import SimpleTestCase

class Styles(SimpleTestCase):
    def test_address(self):
        assert static("site.css").startswith("/static/site.")
"""


@pytest.mark.parametrize("is_in_use", [True, False])
def test_they_are_collected_for_the_tests_and_not_delivered(sage, is_in_use):
    files = {"manage.py": MANAGE, "settings.py": SETTINGS.format(is_in_use), "tests.py": TESTS}
    folder = write("site", files | {"assets/site.css": "p {}", "requirements.txt": "django>=5,<6\n"})
    before = contents(folder)
    ran = sage("fix", folder, "--no-model", "--apply", "--json")
    assert (ran.code, ran.json["assurance"] != "ran", contents(folder)) == (0, True, before), ran.err
