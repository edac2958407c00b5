"""Marking a model's repair for review, and running it to see whether the work that failed is still done."""

import ast
from collections.abc import Collection, Iterator, Mapping

from ..judging.monitor import Monitor
from ..judging.ranking import rank
from ..source.source import Source, changed_lines, changed_statements, lines_in_place_of
from ..state.attempt import Attempt, Sign
from ..state.execution import Frame
from ..state.history import History
from ..state.project import digest_of
from ..workspace.files import ProjectFiles, diff
from ..workspace.suites import belongs_to_the_tests


def edit_between(before: ProjectFiles, after: ProjectFiles, context: int) -> str:
    """With the requirements, which a new project holds in no file yet."""
    old, new = set(before.project.requirements), set(after.project.requirements)
    lines = [f"It adds the requirement {text}" for text in sorted(new - old)]
    lines += [f"It removes the requirement {text}" for text in sorted(old - new)]
    return "\n".join([diff(before, after, context), *lines]).strip("\n")


def marked_for_review(attempt: Attempt, files: ProjectFiles, history: History, monitor: Monitor) -> Attempt:
    repair = attempt.repair
    if repair is None or repair.origin != "model" or repair.redraft or not monitor.spec.policy.checks_integrity:
        return attempt
    base = history.attempt(repair.base).focused(repair.cause)
    before = files.of(base.project)
    digest = digest_of(edit_between(before, files, context=3).encode(errors="replace"))[:12]
    may_be_kept = not (attempt.rejected or attempt.lost) and (base.rejected or rank(attempt) >= rank(base))
    may_remove_work = monitor.spec.job.plans_first_try and base.number == 1
    signs = _signs(attempt, base, before, files, monitor) if may_be_kept and not may_remove_work else []
    return attempt.model_copy(update={"edit_digest": digest, "signs": signs})


def _signs(attempt: Attempt, base: Attempt, before: ProjectFiles, after: ProjectFiles, monitor: Monitor) -> list[Sign]:
    crash, has_run = base.crash, attempt.stage in ("run", "finished")
    if not (crash and crash.exception and has_run and attempt.execution) or attempt.execution.limit:
        return []
    frames = [one for one in crash.own_frames if one.path in before.python]
    frames = [one for one in frames if not belongs_to_the_tests(one.path, before)]
    changed = [path for path in after.changed_from(before) if path in after.python]
    written = {path: changed_statements(_text(before, path), after.text(path)) for path in changed}
    if not frames or _only_corrects(frames[-1], before, after):
        return []
    paths = sorted({*changed, *(frame.path for frame in frames if frame.path in after)})
    # The acceptance tests are left out: what they alone reach is still skipped in the run that failed.
    missed = monitor.as_needed_by(attempt).execute(after, attempt.environment, "off", paths).unexecuted
    if missed is None:
        return []
    adds_work = any(_any_ran(Source(after.text(path)), lines, missed.get(path, ())) for path, lines in written.items())
    found = (text for frame in reversed(frames) for text in _fate(frame, before, after, missed, adds_work))
    return [Sign(text=text, strong=True) for text in list(found)[:1]]


def _only_corrects(place: Frame, before: ProjectFiles, after: ProjectFiles) -> bool:
    """The usual repair only rewrites the failing line, which needs no run to show that it is still reached."""
    old, new = before.text(place.path), _text(after, place.path)
    is_one_line = changed_lines(old, new) == changed_lines(new, old) == {place.line}
    return after.changed_from(before) == [place.path] and is_one_line and _any_ran(Source(new), [place.line], ())


def _fate(
    frame: Frame, before: ProjectFiles, after: ProjectFiles, missed: Mapping[str, Collection[int]], adds_work: bool
) -> Iterator[str]:
    old, new = Source(before.text(frame.path)), Source(_text(after, frame.path))
    statement, never_ran = old.statement_at(frame.line), missed.get(frame.path, ())
    if statement is None or isinstance(statement, ast.Import | ast.ImportFrom):
        return
    quoted = f"`{before.line(frame.path, statement.lineno)}`"
    lines = lines_in_place_of(frame.line, old.text, new.text)
    handlers = [one for line in lines for one in _handlers_around(line, new)]
    fresh = changed_lines(old.text, new.text)
    is_caught = any(one.lineno in fresh and one.body[0].lineno not in never_ran for one in handlers)
    if is_caught or any(_is_only_suppressed(statement, node, fresh) for node in new.nodes):
        yield f"Your repair catches the error of {quoted}, which still fails."
    elif isinstance(statement, ast.Raise):  # an honest repair keeps the program from it
        return
    elif not _any_ran(new, lines, ()):
        if not adds_work:
            yield f"Your repair removes {quoted}, and nothing runs in its place."
    elif not _any_ran(new, lines, never_ran):
        yield f"Your repair skips {quoted}, which failed before and now never runs."


def _any_ran(source: Source, lines: Collection[int], never_ran: Collection[int]) -> bool:
    """Comments and `pass` do not count."""
    statements = (source.statement_at(line) for line in lines if any(_is_on(line, node) for node in source.nodes))
    return any(one and not isinstance(one, ast.Pass) and one.lineno not in never_ran for one in statements)


def _is_on(line: int, node: ast.AST) -> bool:
    return isinstance(node, ast.stmt | ast.expr) and node.lineno == line


def _handlers_around(line: int, source: Source) -> Iterator[ast.ExceptHandler]:
    for node in source.nodes:
        if isinstance(node, ast.Try) and node.body[0].lineno <= line <= (node.body[-1].end_lineno or 0):
            yield from node.handlers


def _is_only_suppressed(failing: ast.stmt, node: ast.AST, fresh: Collection[int]) -> bool:
    """`suppress` has no line that runs to show that it caught something, but the statement in it is as it was."""
    if not (isinstance(node, ast.With) and any("suppress(" in ast.unparse(item) for item in node.items)):
        return False
    return node.lineno in fresh and ast.dump(failing) in map(ast.dump, ast.walk(node))


def _text(files: ProjectFiles, path: str) -> str:
    return files.text(path) if path in files else ""
