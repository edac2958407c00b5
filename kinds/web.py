"""A service with pages, which people use in a browser."""

from dataclasses import replace

from ..sandbox.chromium import PLAYWRIGHT, files_of, find_chromium
from ..sandbox.executor import Executor
from ..sandbox.workdir import Program
from ..source.imports import reachable
from ..state.execution import Execution, Use
from ..state.options import Isolation, Settings
from ..workspace.files import ProjectFiles
from .kind import Tryout, passed_checks, template
from .launching import with_remark
from .servers import called_in
from .service import HOW_IT_SERVES, SERVER_FIXTURE, Service, tool_folder

_PAGE_CALLS = {"render_template", "render_template_string", "TemplateResponse", "HTMLResponse"}


class Web(Service):
    brief = (
        f"It is a web application, with its first page at /. {HOW_IT_SERVES} No request may get a 5xx reply, and no "
        "page may have a script error. It serves its own scripts and styles, and loads none from a CDN."
    )
    for_tester = (
        f"It is a web application. {SERVER_FIXTURE} The fixture `page` is a Playwright page (sync API), already open "
        'at /, in which page.goto("/path") works. Find elements only by what the goal or the interface states, and '
        "wait for changes with playwright.sync_api.expect."
    )

    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        server = super().detect(files, entry_point)
        if server is None:
            return None
        has_pages = any(path.endswith(".html") and {"templates", "static"} & set(path.split("/")) for path in files)
        return server if has_pages or called_in(files, reachable(files, [server])) & _PAGE_CALLS else None

    def run(self, tryout: Tryout) -> Execution:
        settings = tryout.executor.settings
        chromium = find_chromium(settings)
        if chromium is None:
            return self._unseen(tryout, "Chromium was not found; install it, or set SAGE_CHROMIUM to its path")
        playwright = tool_folder(tryout.executor, PLAYWRIGHT)
        if playwright is None:
            return self._unseen(tryout, "Playwright could not be installed")
        browser = {
            "chromium": str(chromium),
            "playwright": str(playwright),
            "network": tryout.executor.has_network,
            "needs_a_page": tryout.from_scratch,
        }
        program = replace(tryout.program, readable=[*tryout.program.readable, playwright, *files_of(chromium)])
        return self.serve(replace(tryout, program=program), browser)

    def _unseen(self, tryout: Tryout, reason: str) -> Execution:
        return with_remark(self.serve(tryout, {}), "gap", f"Its pages were not opened in a browser: {reason}.")

    def obstacle(self, settings: Settings, isolation: Isolation) -> str:
        if settings.chromium and find_chromium(settings) is None:
            return f"SAGE_CHROMIUM is {settings.chromium!r}, which is not a program. Correct it, or unset it."
        return super().obstacle(settings, isolation)

    def fixtures(self, files: ProjectFiles, command: str) -> str:
        return super().fixtures(files, command) + template("page_fixture.py.txt")

    def packages_for_tests(self, files: ProjectFiles, tests: str) -> list[str]:
        packages = super().packages_for_tests(files, tests)
        return [*packages, PLAYWRIGHT] if "page" in tests else packages

    def for_tests(self, program: Program, executor: Executor) -> Program:
        chromium = find_chromium(executor.settings)
        if chromium is None:
            return program
        variables = {**program.variables, "CHROMIUM": str(chromium)}
        return replace(program, variables=variables, readable=[*program.readable, *files_of(chromium)])

    def visits(self, address: str, use: Use | None) -> list[str]:
        shown = passed_checks(use, "shows the page ")
        return [f"# Then open {address}{shown[0] if shown else '/'} in a browser."]
