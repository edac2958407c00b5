"""Where a project takes packages from, apart from the user's usual index."""

import re
from typing import Literal

from .project import Frozen

SourceKind = Literal[
    "index",  # takes the place of the usual one
    "extra-index",  # is asked before the usual one
    "links",  # a folder or a page of archives
    "direct",  # one repository, archive or folder
]

VARIABLE = re.compile(r"\$\{(\w+)\}|\$([A-Z_][A-Z0-9_]*)")
_WEB_URL = re.compile(
    r"""(https?://)(?:([^\s/"']+|[^\s/"':]+:(?!\d+/)[^\s"'@]+)@)?([^\s?#"']*)(?:\?([^\s#"']+))?""", re.IGNORECASE
)
_SECRET_QUERY = re.compile(r"token|key|sig|secret|pass|auth|credential", re.IGNORECASE)
_PUBLIC_INDEX = re.compile(r"https?://(?:www\.)?pypi\.(?:python\.)?org(?:/simple|/pypi)?/?", re.IGNORECASE)
PUBLIC_INDEX = "https://pypi.org/simple"
MASK = "****"


class Source(Frozen):
    kind: SourceKind
    location: str
    """A URL or a path, with its secrets masked and its variables unexpanded."""
    package: str = ""
    """The one package that comes from here, or empty if any may."""
    marker: str = ""
    commit: str = ""
    """For a repository, the one that the project's lock has."""
    index_name: str = ""
    """uv looks for an index's credentials under its name."""
    ordered: bool = False
    """Whether its position in the list says which index serves a name, as with uv and unlike with pip."""
    file: str = ""
    line: int = 0
    refusal: str = ""
    """Why this run may not use it."""


class Sourcing(Frozen):
    """What holds for every resolution of a run. It is read once, from the user's files, so no repair can alter it."""

    sources: list[Source] = []
    overrides: list[str] = []
    excluded: list[str] = []
    """Names that are never installed from an index."""
    hashes: dict[str, list[str]] = {}
    """By `name==version`."""
    variable_bounds: list[str] = []
    """Such as `name==${VERSION}`."""
    locked_above: list[str] = []
    """The releases in the lock of the uv workspace that the project is a member of."""

    @property
    def statements(self) -> set[str]:
        """Equal for two readings that install alike, whichever lines say so."""
        tied = {source.location for source in self.sources if not source.package}
        places = [f"{each.package} {each.location}".strip() for each in self.sources if each.location not in tied]
        return {*tied, *places, *self.overrides, *self.excluded, *self.variable_bounds}


def is_public(url: object) -> bool:
    return bool(_PUBLIC_INDEX.fullmatch(str(url).strip()))


def masked(text: str) -> str:
    """Without the logins and tokens in its URLs. One that comes from a variable stays, since the text lacks it."""

    def without_secrets(url: re.Match[str]) -> str:
        scheme, login, place, query = url.groups()
        if login and not VARIABLE.fullmatch(login.rpartition(":")[2]):
            login = MASK
        if query and _SECRET_QUERY.search(query) and not VARIABLE.fullmatch(query.partition("=")[2]):
            query = MASK
        return scheme + (f"{login}@" if login else "") + place + (f"?{query}" if query else "")

    return _WEB_URL.sub(without_secrets, text)


def unmasked(text: str, original: str) -> str:
    """With the secrets that the same URLs have in `original`."""
    written = {masked(url[0]): url[0] for url in _WEB_URL.finditer(original)}

    def with_secrets(url: re.Match[str]) -> str:
        # A table names a repository apart from its revision.
        repository, revision = split_revision(url[0])
        if url[0] not in written and repository in written:
            return f"{written[repository]}@{revision}"
        return written.get(url[0], url[0])

    return _WEB_URL.sub(with_secrets, text)


def split_revision(location: str) -> tuple[str, str]:
    """A repository's URL, and the branch, tag or commit that follows it, if any."""
    address = location.partition("#")[0]
    path = address.partition("://")[2].partition("/")[2]
    revision = path.partition("@")[2]
    return address.removesuffix(f"@{revision}"), revision


def at_commit(location: str, commit: str) -> str:
    _, sign, options = location.partition("#")
    return f"{split_revision(location)[0]}@{commit}{sign}{options}"


def variables_in(text: str) -> list[str]:
    return [braced or bare for braced, bare in VARIABLE.findall(text)]
