"""Each fault of an audited change, with its place, what shows it, and a command that shows it again."""

import posixpath
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from ..judging.auditing import BROKEN
from ..source.testcases import case_name, cases_in
from ..state.attempt import Attempt
from ..state.audit import Finding
from ..state.check import Check
from ..state.diagnosis import Failure
from ..state.paths import file_of, is_test_file
from ..state.spec import Spec
from ..state.text import counted, shorten, some_of, split_lines
from ..workspace.files import ProjectFiles
from .failures import describe

_MOST_FINDINGS = 30


@dataclass(frozen=True)
class Findings:
    attempt: Attempt
    files: ProjectFiles
    base: ProjectFiles
    spec: Spec
    commit: str
    run_id: str

    def all(self) -> list[Finding]:
        """A failing test that the judge never got to is left out, since it may itself be wrong."""
        found = list(self._of_its_own_run()) if self.attempt.stage != "finished" else []
        unmet = [check for check in self.attempt.unmet if not check.disputed]
        if found and not self.attempt.tests:  # it stopped before its tests
            unmet = [check for check in unmet if check.criterion.kind != "tests"]
        found += map(self._of, unmet)
        if self.attempt.rejected:
            found.append(Finding(what=self.attempt.rejected, where=self._changed, command=self._diff()))
        return found[:_MOST_FINDINGS]

    @property
    def _changed(self) -> str:
        return some_of(sorted(self.files.changed_from(self.base), key=is_test_file), 3)

    def _diff(self, *paths: str) -> str:
        return shlex.join(["git", "diff", self.commit[:12], *(["--", *paths] if paths else [])])

    @property
    def _again(self) -> str:
        command = ["--command", self.spec.options.command] if self.spec.options.command else []
        return shlex.join(["sage", "audit", ".", "--since", self.commit[:12], "--no-model", *command])

    def _of_its_own_run(self) -> Iterator[Finding]:
        attempt = self.attempt.model_copy(update={"rejected": ""})
        causes = [cause for cause in attempt.causes if cause.tests]
        if not causes:
            failure = describe(attempt, self.files)
            yield Finding(
                what=failure.summary, where=self._place(failure), input=failure.source_line, command=self._again
            )
        for cause in causes:
            where = self._place(describe(attempt.focused(cause.key), self.files))
            test, others = cause.tests[0], len(cause.tests) - 1
            what = f"{test} fails" + (f", as {counted(others, 'other test does', 'other tests do')}" if others else "")
            what += f": {shorten(' '.join(cause.crash.in_full.split()), 400)}" if cause.crash else ""
            yield Finding(what=what, where=where, input=_located(test, self.files)[1], command=_pytest(test))

    def _place(self, failure: Failure) -> str:
        return f"{failure.frames[-1].path}:{failure.frames[-1].line}" if failure.frames else self._changed

    def _of(self, check: Check) -> Finding:
        test = check.criterion.subject
        if check.criterion.kind == "old test":
            where, source = _located(test, self.base)
            is_broken = check.detail.startswith(BROKEN)
            command = self._old_version_of(test) if is_broken else self._why_it_is_idle(test)
            return Finding(what=f"{test}: {check.detail}", where=where, input=source, command=command)
        if check.criterion.kind == "test":
            ruling = self.spec.suite.ruling(check.name)
            source = _located(test, self.files.with_text(self.spec.suite.files))[1]
            taking = f"sage export {self.run_id} --format patch | patch -p1 --binary"
            what = f"a test of the claim fails: {check.detail} {ruling.reason if ruling else ''}".strip()
            return Finding(what=what, where=self._changed, input=source, command=f"{taking} && {_pytest(test)}")
        if check.criterion.kind == "example":
            return Finding(what=check.complaint, where=self._changed, command=test)
        place = next(iter(check.places), None)
        where, line = (
            (f"{place.path}:{place.line}", self.files.line(place.path, place.line)) if place else (self._changed, "")
        )
        return Finding(what=check.complaint, where=where, input=line, command=self._again)

    def _old_version_of(self, test: str) -> str:
        """Beside the new one. Where only what it rests on has changed, that is what to look at."""
        path = file_of(test)
        if self.files.get(path) == self.base.get(path):
            return self._diff(*filter(is_test_file, self.files.changed_from(self.base)))
        copy = posixpath.join(posixpath.dirname(path), "test_as_it_was.py")
        showing = f"{shlex.join(['git', 'show', f'{self.commit[:12]}:./{path}'])} > {shlex.quote(copy)}"
        return f"{showing}; {_pytest(copy + test.removeprefix(path))}; rm {shlex.quote(copy)}"

    def _why_it_is_idle(self, test: str) -> str:
        path = file_of(test)
        return self._diff() if self.files.get(path) == self.base.get(path) else self._diff(path)


def _pytest(test: str) -> str:
    return shlex.join(["python", "-m", "pytest", test])


def _located(test: str, files: ProjectFiles) -> tuple[str, str]:
    """A test's place, and its source."""
    path = file_of(test)
    text = files.text(path) if path in files else ""
    if (case := cases_in(text).get(case_name(test))) is None:
        return path, ""
    return f"{path}:{case.lineno}", shorten("".join(split_lines(text)[case.lineno - 1 : case.end_lineno]).rstrip(), 800)
