"""Converting Python 2 with fissix, the maintained copy of 2to3."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import fissix  # type: ignore[import-untyped]

from .syntax import is_too_large, parse

# Loading these saves the grammar, by default in a home folder that may be read-only.
with TemporaryDirectory() as _folder:
    fissix.CACHE_DIR = Path(_folder)
    import fissix.patcomp  # type: ignore[import-untyped]
    from fissix.pgen2.parse import ParseError  # type: ignore[import-untyped]
    from fissix.pgen2.tokenize import TokenError  # type: ignore[import-untyped]
    from fissix.refactor import RefactoringTool, get_all_fix_names  # type: ignore[import-untyped]

# These are matters of style, or would add an eval, edit tests, or look for modules on SAGE's own disk.
_UNWANTED = {"asserts", "future", "idioms", "import", "input", "set_literal", "ws_comma"}
FIXERS = tuple(name for name in get_all_fix_names("fissix.fixes") if name not in _UNWANTED)
# `sorted` takes any argument of a `sort` method for a comparison, so it waits for a line that fails.
FOR_A_WHOLE_FILE = tuple(name for name in FIXERS if name != "sorted")
SYNTAX_FIXERS = ("except", "exec", "ne", "numliterals", "paren", "print", "raise", "repr", "tuple_params")
IMPORT_FIXERS = ("imports", "imports2", "itertools_imports", "renames", "urllib")


@cache
def _tool(fixers: Sequence[str], print_is_a_function: bool = False) -> RefactoringTool:
    modules = [f"fissix.fixes.fix_{name}" for name in fixers]
    return RefactoringTool(modules, {"print_function": print_is_a_function}, explicit=modules)


@lru_cache(maxsize=256)
def converted(text: str, fixers: Sequence[str] = FOR_A_WHOLE_FILE) -> str:
    """The text as it was, unless the result is Python 3."""
    if is_too_large(text):
        return text
    try:
        tree = _tool(fixers, parse(text) is not None).refactor_string(text + "\n", "<project>")
    except (ParseError, TokenError, IndentationError, RecursionError):
        return text
    if parse(str(tree)) is None:  # Python 2 read a tab as up to eight spaces
        for leaf in tree.leaves():
            leaf.prefix = leaf.prefix.expandtabs(8)
            if leaf.value.isspace():
                leaf.value = leaf.value.expandtabs(8)
    new = str(tree).removesuffix("\n")
    return new if parse(new) else text


def fixers_for(word: str) -> tuple[str, ...]:
    """Those whose pattern names it."""
    tool, found = _tool(FIXERS), set()
    for fixer in (*tool.pre_order, *tool.post_order):
        if re.search(rf"""['"]{re.escape(word)}['"]""", fixer.PATTERN or ""):
            found.add(type(fixer).__module__.rpartition(".fix_")[2])
    if "itertools_imports" in found or "itertools" in found:
        found |= {"itertools", "itertools_imports"}
    return tuple(sorted(found))
