"""A Streamlit app, which is used through Streamlit's own AppTest."""

import ast
import shlex

from ..source.imports import imports_in
from ..source.syntax import nodes, parse
from ..state.execution import Execution, Use
from ..state.paths import is_test_file
from ..workspace.files import ProjectFiles
from .kind import Kind, Tryout, requiring

_USUAL = ("streamlit_app.py", "Home.py", "dashboard.py")
_DRAW_NOTHING = {"cache", "cache_data", "cache_resource", "connection", "runtime", "secrets", "session_state", "web"}
_FIXTURES = '''

@pytest.fixture(autouse=True)
def fresh_app(request):
    """Streamlit's caches and the app's own modules would otherwise carry one test's data into the next."""
    if "workdir" not in request.fixturenames:
        return
    import streamlit

    streamlit.cache_data.clear()
    streamlit.cache_resource.clear()
    folder = (request.getfixturevalue("workdir") / START[0]).parent
    request.getfixturevalue("monkeypatch").syspath_prepend(folder)
    own = {path.relative_to(folder).parts[0].partition(".")[0] for path in folder.rglob("*.py")}
    for name in list(sys.modules):
        if name.partition(".")[0] in own - {"__main__", "conftest", "tests"}:
            del sys.modules[name]
'''


class Dashboard(Kind):
    brief = (
        "It is a Streamlit app, started with `streamlit run` on its entry point. Every option of every widget is "
        "tried, also an empty selection and the ends of a slider, and none may raise. Each run of the script must "
        "end: no refresh loop."
    )
    for_tester = (
        "It is a Streamlit app, so never use run(). Take `workdir`, write any data there, and then: "
        "`from streamlit.testing.v1 import AppTest`; "
        '`at = AppTest.from_file(str(workdir / "ENTRY_POINT.py"), default_timeout=60).run()`. '
        'Choose with `at.selectbox[0].set_value("x").run()` (also radio, multiselect, slider, checkbox) or '
        "`at.button[0].click().run()`. Assert `not at.exception`, and on values such as `at.metric[0].value` (a "
        "string) and `at.dataframe[0].value`. Find widgets by label where there are several. Charts cannot be read."
    )
    delivers_output = False
    has_examples = False

    def detect(self, files: ProjectFiles, entry_point: str) -> str | None:
        if entry_point:
            return entry_point if entry_point in files and _draws(files.text(entry_point)) else None
        scripts = [path for path in files.python if "/" not in path and not is_test_file(path)]
        apps = [path for path in scripts if _draws(files.text(path))]
        # A packaged project may be a library of widgets, with a demo.
        if files.is_packaged or len(apps) > 1:
            apps = [path for path in apps if path in _USUAL]
        return apps[0] if len(apps) == 1 else None

    def run(self, tryout: Tryout) -> Execution:
        words = [word.removeprefix("./") for word in shlex.split(tryout.program.command)]
        script = next((word for word in words if word in tryout.files.python), tryout.program.entry_point)
        arguments = words[words.index("--") + 1 :] if "--" in words else []
        seconds = str(tryout.executor.settings.timeout)
        return requiring("opens", tryout.drive("sage_dashboard.py", seconds, script, *arguments))

    def fixtures(self, files: ProjectFiles, command: str) -> str:
        return _FIXTURES

    def usage(self, files: ProjectFiles, use: Use | None) -> list[str]:
        return [shlex.join(["streamlit", "run", files.project.entry_point])]


def _draws(source: str) -> bool:
    """Whether it puts something on a page. A launcher does not, nor does a script that only borrows the cache."""
    tree = parse(source)
    if tree is None:
        return any(found.module == "streamlit" for found in imports_in(source))
    imports = [alias for node in tree.body if isinstance(node, ast.Import) for alias in node.names]
    names = {alias.asname or alias.name for alias in imports if alias.name == "streamlit"}
    for node in nodes(source):
        match node:
            case ast.Attribute(value=ast.Name(id=name), attr=used) if name in names and used not in _DRAW_NOTHING:
                return True
    return False
