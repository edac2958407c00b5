"""Before delivery: taking out what rules and lessons did that nothing confirms, or that the result does not need."""

import ast
import time
from dataclasses import dataclass, replace

from ..dependencies.locks.installing import environment_for
from ..dependencies.needs import dependencies_of
from ..diagnosis.failures import describe
from ..judging.monitor import Monitor
from ..judging.ranking import current, rank
from ..judging.validation import validate
from ..source.merging import kept_lines, with_change
from ..source.source import Source, changed_statements, first_line
from ..state.attempt import Attempt, Frame, Repair
from ..state.history import History
from ..state.paths import file_of
from ..state.project import Environment
from ..state.replies import FeedbackResult
from ..state.requirements import name_of, names_of
from ..state.text import shorten
from ..workspace.files import Bodies, ProjectFiles
from .proposals import RULES

_SECONDS_FOR_NEEDLESS_EDITS = 60
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def trimmed(history: History, monitor: Monitor, bodies: Bodies) -> list[Attempt]:
    """The attempts, with those that hold such an edit rejected, and with the runs of the project without it."""
    deadline, settled = time.monotonic() + _SECONDS_FOR_NEEDLESS_EDITS, set()
    while True:
        best = current(history.attempts, monitor.spec.options)
        steps = [step for step in history.repairs(best) if _was_proposed(step)]
        step = next((step for step in reversed(steps) if (step.number, best.passed) not in settled), None)
        if step is None:
            return list(history.attempts)
        trimming = _Trimming(step, best, history, replace(monitor, earlier=history.attempts), bodies)
        attempts = None
        if trimming.repair.guess and not trimming.is_confirmed():
            attempts = trimming.without_the_guess()
        elif not best.live and trimming.may_be_needless() and time.monotonic() < deadline:
            attempts = trimming.without_it_if_needless()
        if attempts:
            history = replace(history, attempts=attempts)
        settled.add((step.number, best.passed))


def _was_proposed(step: Attempt) -> bool:
    """By a lesson or a rule, for a failure. What the user asked for stays, needed or not."""
    return step.origin == "lesson" or bool(step.repair and step.origin == "rule" and step.repair.author in RULES)


@dataclass(frozen=True)
class _Trimming:
    step: Attempt
    """The attempt that the repair in question led to."""
    best: Attempt
    history: History
    monitor: Monitor
    bodies: Bodies

    @property
    def repair(self) -> Repair:
        assert self.step.repair is not None
        return self.step.repair

    @property
    def base(self) -> Attempt:
        return self.history.attempt(self.repair.base).focused(self.repair.cause)

    @property
    def later(self) -> list[Attempt]:
        return [step for step in self.history.repairs(self.best) if step.number > self.step.number]

    def is_confirmed(self) -> bool:
        """A guessed name may let a file load, and its other tests pass, and be wrong wherever it is used."""
        lines = self._lines_now()
        if not self.best.passed:
            places = [cause.crash.place for cause in self.best.causes if cause.crash and cause.crash.place]
            if any(self._start_of(place.path, place.line) in lines.get(place.path, ()) for place in places):
                return False
            if not self._mended_a_test():
                return False
        place = self.base.crash.place if self.base.crash else None
        if place and (body := self._body_under(place)):
            missed = self.monitor.unexecuted(self._files(self.best), self.best.environment, [place.path])
            return missed is None or not body <= set(missed.get(place.path, ()))
        if place is None or not _is_import(self._files(self.base), place.path, place.line):
            return True
        files = self._files(self.best)
        uses = {(path, line) for path in lines for line in lines[path] if not _is_import(files, path, line)}
        missed = self.monitor.unexecuted(files, self.best.environment, sorted(lines)) if uses else None
        return missed is None or any(line not in missed.get(path, ()) for path, line in uses)

    def may_be_needless(self) -> bool:
        if rank(self.step) <= rank(self.base):
            return True
        # Under a pin the old code runs again, which does not make its migration needless.
        if not self.repair.guess and any(step.repair and step.repair.is_pin for step in self.later):
            return False
        if self.step.passing - self.base.passing and not self.repair.is_pin:
            return any(step.origin in ("model", "user") for step in self.later)
        return bool(self.later)

    def without_the_guess(self) -> list[Attempt]:
        """Later repairs of the same lines go with it."""
        files, undone = self._replayed()
        return self._replaced(self._run(files, undone, "nothing confirms"), "a guess that nothing confirms")

    def without_it_if_needless(self) -> list[Attempt] | None:
        files, undone = self._replayed()
        if len(undone) > 1:
            return None
        without = self._run(files, undone, "adds nothing")
        return self._replaced(without, "an edit that adds nothing") if self._is_as_good(without) else None

    def _is_as_good(self, without: Attempt) -> bool:
        best = self.best
        if without.rejected or without.lost or not best.passing <= without.passing:
            return False
        if best.passed or without.passed:
            return without.passed
        return rank(without) >= rank(best) and self._faults(without) == self._faults(best)

    def _faults(self, attempt: Attempt) -> set[str]:
        views = [attempt, *(attempt.focused(cause.key) for cause in attempt.causes[1:])]
        return {describe(view, self._files(attempt)).signature for view in views}

    def _mended_a_test(self) -> bool:
        """One of those that it was made for."""
        gained = self.best.passing - self.base.passing
        if not self.base.causes:
            return bool(gained)
        meant = set(self.base.causes[0].tests)
        if any(test.endswith("conftest.py") for test in meant):
            return bool(gained)
        return any(meant & {test, file_of(test), test.rpartition("::")[0]} for test in gained)

    def _lines_now(self) -> dict[str, set[int]]:
        """Where the statements that it changed begin in the best attempt."""
        before, after, now = self._files(self.base), self._files(self.step), self._files(self.best)
        lines = {}
        for path in after.changed_from(before):
            if path in after.python and path in before and path in now:
                kept = kept_lines(after.text(path), now.text(path))
                changed = changed_statements(before.text(path), after.text(path))
                lines[path] = {kept[line] for line in changed if line in kept}
        return lines

    def _body_under(self, place: Frame) -> set[int]:
        """Where a decorator or a base class failed, the lines of the best attempt's functions that it applies to."""
        heads = _definitions(self._files(self.base), place.path)
        names = {node.name for node in heads if first_line(node) <= place.line < node.body[0].lineno}
        same = [node for node in _definitions(self._files(self.best), place.path) if node.name in names]
        functions = [part for node in same for part in ast.walk(node) if isinstance(part, _FUNCTIONS)]
        bodies = (function.body[bool(ast.get_docstring(function)) :] for function in functions)
        return {body[0].lineno for body in bodies if body}

    def _start_of(self, path: str, line: int) -> int:
        files = self._files(self.best)
        statement = Source(files.text(path)).statement_at(line) if path in files else None
        return statement.lineno if statement else line

    def _replayed(self) -> tuple[ProjectFiles, list[int]]:
        """The best attempt's files without this step, and the steps that are then left out."""
        chain = self.history.repairs(self.best)
        files, undone = self._files(self.history.lineage(self.best)[0]), [self.step.number]
        for step in chain:
            if step.number == self.step.number or step.repair is None or step.repair.redraft:
                continue
            before = self._files(self.history.attempt(step.repair.base))
            if (changed := _with_step(files, before, self._files(step))) is None:
                undone.append(step.number)
            else:
                files = changed
        return files.of(dependencies_of(files, self.monitor.spec).settled()), undone

    def _run(self, files: ProjectFiles, undone: list[int], reason: str) -> Attempt:
        for known in reversed(self.history.attempts):
            if known.project.fingerprint == files.project.fingerprint:
                return known
        result = FeedbackResult(root_cause=f"takes out what {reason}: {self._gist}")
        repair = Repair(origin="rule", author="trimming", base=self.best.number, result=result, undoes=undone)
        environment = self.best.environment
        dependencies, was = dependencies_of(files, self.monitor.spec), self.best.project
        if unreadable := dependencies.declared.unreadable:
            environment = Environment(python=environment.python, error="\n".join(unreadable))
        elif (files.project.requirements, files.project.unlocked) != (was.requirements, was.unlocked):
            environment = environment_for(dependencies, self.monitor.executor.environments)
        # The tests that only this step let run are not missed.
        monitor = replace(self.monitor, earlier=self._rejecting("tried without"))
        attempt = validate(files, environment, repair, self.history, monitor)
        return attempt.model_copy(update={"lost": []})

    def _replaced(self, without: Attempt, what: str) -> list[Attempt]:
        attempts = self._rejecting(f"it holds {what}: {self._gist}")
        return [*attempts, without] if without.number > len(attempts) else attempts

    def _rejecting(self, reason: str) -> list[Attempt]:
        attempts = []
        for attempt in self.history.attempts:
            holds_it = any(step.number == self.step.number for step in self.history.repairs(attempt))
            if holds_it and not attempt.rejected:
                attempt = attempt.model_copy(update={"rejected": reason})
            attempts.append(attempt)
        return attempts

    @property
    def _gist(self) -> str:
        return shorten(" ".join(self.repair.result.root_cause.split()), 160)

    def _files(self, attempt: Attempt) -> ProjectFiles:
        return ProjectFiles(attempt.project, self.bodies)


def _with_step(files: ProjectFiles, before: ProjectFiles, after: ProjectFiles) -> ProjectFiles | None:
    """None if the step changed what `files` does not have."""
    for path in after.changed_from(before):
        if path not in after:
            deleted = [*files.project.deleted, path] if path in files.stored else files.project.deleted
            files = files.without([path]).updated(deleted=deleted)
            continue
        text, old = (side.text(path) if path in side else "" for side in (files, before))
        new = after.text(path) if text == old else with_change(text, old, after.text(path))
        if new is None:
            return None
        is_only_saved_anew = new == text
        files = files.updated(files=files.project.files | {path: new})
        if not is_only_saved_anew:
            files = files.with_text({path: new})
    was, now = before.project, after.project
    added = [text for text in now.added if text not in was.added]
    dropped = [name for name in now.dropped if name not in was.dropped]
    kept = [text for text in files.project.added if name_of(text) not in {*names_of(added), *dropped}]
    still_dropped = [name for name in files.project.dropped if name not in names_of(added)]
    unlocked = {*files.project.unlocked, *(name for name in now.unlocked if name not in was.unlocked)}
    return files.updated(added=[*kept, *added], dropped=sorted({*still_dropped, *dropped}), unlocked=sorted(unlocked))


def _is_import(files: ProjectFiles, path: str, line: int) -> bool:
    return path in files and isinstance(Source(files.text(path)).statement_at(line), ast.Import | ast.ImportFrom)


def _definitions(files: ProjectFiles, path: str) -> list[Definition]:
    return [node for node in Source(files.text(path)).nodes if isinstance(node, Definition)] if path in files else []
