"""Updates of a project's old tests: read from the tester's reply, and shown to the judge."""

import ast
import difflib
import re
from collections.abc import Iterator, Sequence

from ..judging.disputes import Dispute
from ..judging.layout import with_update, with_updates
from ..llm.prompt import fenced
from ..llm.replacements import parse_replacements
from ..llm.structured import without_thoughts
from ..repair.kept_secrets import copies_a_secret
from ..source.syntax import compiles
from ..source.testcases import case_name, cases_in, differing_cases, only_cases, with_shared_from
from ..state.paths import file_of, is_test_file
from ..state.suite import Suite
from ..state.text import shorten, with_lf
from ..workspace.files import ProjectFiles, diff

_EDIT = re.compile(
    r"^EVERYWHERE (?P<paths>[^:\n]+): (?P<old>.+?) => (?P<new>.*)$|^<{5,9} ?SEARCH(?s:.*?)(?:^>{5,9} ?REPLACE|\Z)",
    re.MULTILINE,
)


def proposed_edits(reply: str, files: ProjectFiles, goal: str) -> tuple[dict[str, str], str]:
    """The proposals that a reply's edits amount to, and the rest of the reply. Raises ValueError."""
    reply = with_lf(without_thoughts(reply))
    texts: dict[str, str] = {}
    for edit in _EDIT.finditer(reply):
        if edit["paths"]:
            paths, old, new = edit["paths"].replace(",", " ").split(), edit["old"], edit["new"].strip()
        else:
            paths = re.findall(r"[\w./-]+\.py\b", _EDIT.sub("", reply[: edit.start()]))[-1:] or ["a block with no path"]
            old, new, _ = parse_replacements(edit[0])[0]
        if copies_a_secret(new, files, goal):
            raise ValueError("an update holds a <secret-N>, which a test may not; read that value from the project")
        for path in (path.removeprefix("./") for path in paths):
            if not (path in files.python and is_test_file(path)):
                raise ValueError(f"{path} is not a test file of the project")
            texts[path] = _replaced(path, texts.get(path, files.text(path)), old, new, bool(edit["paths"]))
    proposals = {test: text for path, text in texts.items() for test in _changed(path, files.text(path), text)}
    return proposals, _EDIT.sub("", reply)


def _replaced(path: str, text: str, old: str, new: str, everywhere: bool) -> str:
    """Everywhere means as whole words, so that the names of tests stay."""
    pattern = re.escape(old)
    if everywhere:
        pattern = rf"(?:(?<!\w)|(?!\w)){pattern}(?:(?<!\w)|(?!\w))"
    text, count = re.subn(pattern, lambda _: new, text)
    if count == 0 or (count > 1 and not everywhere):
        raise ValueError(f"{path} has {shorten(old, 200)!r} {count} times")
    return text


def _changed(path: str, old: str, new: str) -> list[str]:
    if not (compiles(old.encode()) and compiles(new.encode())):
        raise ValueError(f"{path} has a syntax error")
    if cases_in(old).keys() != cases_in(new).keys():
        raise ValueError(f"an update may not add, remove or rename a test of {path}")
    shared = [path] if ast.dump(ast.parse(with_shared_from(old, new))) != ast.dump(ast.parse(old)) else []
    return [*shared, *(f"{path}::{name}" for name in differing_cases(old, new))]


def sources_of(tests: Sequence[str], files: ProjectFiles) -> Iterator[str]:
    """Each file once, with its imports and helpers."""
    for path in dict.fromkeys(map(file_of, tests)):
        names = [case_name(test) for test in tests if file_of(test) == path]
        text = only_cases(files.text(path), names) if path in files else ""
        yield fenced(path, shorten(text, 6000 + 2000 * len(names)))


def in_dispute(disputes: Sequence[Dispute], files: ProjectFiles, suite: Suite) -> Iterator[str]:
    """A test that broke is shown with its failure, and a proposal as a diff."""
    broken = [dispute for dispute in disputes if dispute.evidence]
    yield from sources_of([dispute.check for dispute in broken], with_updates(files, suite) if broken else files)
    for dispute in broken:
        yield f"The test {dispute.check}. What happened:\n{shorten(dispute.evidence, max(400, 3000 // len(broken)))}"
    for test in (dispute.check for dispute in disputes if not dispute.evidence):
        path = file_of(test)
        before, files = files, with_update(files, test, suite.proposals[test])
        lines = difflib.unified_diff(before.text(path).splitlines(), files.text(path).splitlines(), n=2, lineterm="")
        what = test if case_name(test) else f"{test} (what its tests share)"
        yield "\n".join([f"The proposed update of {what}:", *list(lines)[2:]])


def given_up(disputes: Sequence[Dispute], base: ProjectFiles, work: ProjectFiles) -> Iterator[str]:
    """Tests that somebody else's change breaks, skips or deletes, and what it did to the tests."""
    yield from sources_of([dispute.check for dispute in disputes], base)
    for dispute in disputes:
        yield f"The test {dispute.check}: {shorten(dispute.evidence, max(400, 3000 // len(disputes)))}"
    source = [path for path in work.changed_from(base) if path.endswith(".py") and not is_test_file(path)]
    yield f"The update, by the change's author:\n{shorten(diff(base, work, but_for=source), 20_000)}"
    yield (
        'A test that is only renamed, merged or rewritten, and whose every check still runs, also counts as "test". '
        "A request that only says to make tests pass contradicts none."
    )
