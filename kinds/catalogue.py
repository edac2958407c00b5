"""Every kind of project. Nothing outside this folder asks which one it has."""

from ..state.options import KindName
from ..state.spec import Spec
from ..workspace.files import ProjectFiles
from .cli import Cli
from .dashboard import Dashboard
from .functions import Functions
from .game import Game
from .interactive import Interactive
from .kind import Kind
from .library import Library
from .notebook import Notebook
from .service import Service
from .web import Web

# In the order in which a folder is tried, the most particular first.
KINDS: dict[KindName, Kind] = {
    "notebook": Notebook(),
    "dashboard": Dashboard(),
    "game": Game(),
    "web": Web(),
    "service": Service(),
    "cli": Cli(),
    "interactive": Interactive(),
    "library": Library(),
    "script": Kind(),
}


def kind_of(spec: Spec) -> Kind:
    """Functions are stored as a script, whose plan names them."""
    return Functions() if spec.functions else KINDS[spec.kind]


def detected(files: ProjectFiles, entry_point: str) -> tuple[KindName, str]:
    """A folder's kind, and its entry point as that kind."""
    for name, kind in KINDS.items():
        if (found := kind.detect(files, entry_point)) is not None:
            return name, found
    return "script", entry_point
