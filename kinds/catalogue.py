"""Every kind of project. Nothing outside this folder asks which one it has."""

from ..state.options import KindName
from ..state.spec import Spec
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
