"""How a name that the project uses differs between an older environment and the present one."""

from typing import Literal

from .project import Frozen


class Parameter(Frozen):
    name: str
    kind: Literal["positional", "keyword", "*", "**"]
    default: str | None = None
    """As code with absolute names, or `...` where it cannot be written. None for a required one."""

    def __str__(self) -> str:
        if self.kind in ("*", "**"):
            return self.kind + self.name
        return self.name if self.default is None else f"{self.name}={self.default}"


class ApiChange(Frozen):
    """Every name in it is absolute, and all but `name` exist in the present environment."""

    name: str
    status: Literal["gone", "kept", "never there"]
    release: str = ""
    """The older one, such as "pandas 1.5.3" or "Python 3.11.9"."""
    sort: Literal["module", "class", "function", "value"] = "value"
    is_member: bool = False
    """Whether it is reached through an instance of a class."""
    homes: list[str] = []
    """Other names of the same object, the public ones first."""
    advice: list[str] = []
    """What the older release says about its removal."""
    advised: dict[str, str] = {}
    """The words of that advice, and of the errors and warnings, that name something of its sort."""
    source: str = ""
    uses: dict[str, str] = {}
    """The outside names in `source`, as written there, and what each is called now."""
    old_parameters: list[Parameter] | None = None
    new_parameters: list[Parameter] | None = None
    # Only runs of earlier releases hold these, and the status "never there".
    public_owner: str = ""
    lookalikes: list[str] = []
    methods: dict[str, list[str]] = {}
    standalone: str = ""
    licence: str = ""
    renamed: dict[str, list[str]] = {}

    @property
    def last_name(self) -> str:
        return self.name.rpartition(".")[2]
