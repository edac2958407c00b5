"""Settling a dispute: by the judge where one can be believed, and otherwise by what is safest."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from ..judging.candidates import agree_against
from ..judging.disputes import Dispute
from ..llm.caller import NO_ANSWER, Caller
from ..llm.prompt import Priority, Prompt, Section, fenced
from ..llm.request import ModelRequest
from ..source.testcases import case_name, only_cases
from ..state.attempt import Attempt
from ..state.history import History
from ..state.paths import file_of
from ..state.replies import Opinion
from ..state.spec import Spec
from ..state.suite import Ruling
from ..state.text import is_binary, shorten
from ..workspace.files import Bodies, ProjectFiles
from .briefs import source_of, task_sections
from .context import source_of_the_project
from .desks import as_it_came

_MOST_RULINGS = 20


@dataclass
class Judge:
    caller: Caller
    bodies: Bodies
    strong: bool
    absence: str
    """Why it is not asked, if it is not. It is set once it has given no usable reply."""

    def rule(self, dispute: Dispute, spec: Spec, history: History) -> Ruling:
        ruling = partial(
            Ruling,
            check=dispute.check,
            about=dispute.about,
            evidence=dispute.evidence,
            source=dispute.source,
            step=self.caller.step,
        )
        if sum(earlier.by == "judge" for earlier in spec.suite.rulings) >= _MOST_RULINGS:
            self.absence = f"The judge has made its {_MOST_RULINGS} rulings."
        if not self.absence:
            desk = as_it_came(ProjectFiles(history.attempt(1).project, self.bodies), spec)
            request = ModelRequest("judge", self._prompt(dispute, spec, history), strong=self.strong, desk=desk)
            try:
                opinion = self.caller.ask_for(Opinion, request)
            except NO_ANSWER as error:
                self.absence = f"The judge gave no usable reply. {error}".strip()
            else:
                reason = shorten(" ".join(opinion.reason.split()), 600) or "The judge gave no reason."
                return ruling(
                    outcome="upheld" if opinion.wrong == "program" else "withdrawn", by="judge", reason=reason
                )
        if dispute.about == "test" and dispute.source == "goal":
            return ruling(outcome="upheld", by="nobody", reason="It repeats an example that the goal gives.")
        if dispute.about == "test" and (drafts := agree_against(dispute.check, dispute.evidence, history.drafts)) > 1:
            return ruling(outcome="withdrawn", by="drafts", reason=f"{drafts} independent drafts agree against it.")
        return ruling(
            outcome="upheld" if _binds_unjudged(dispute, spec) else "undecided", by="nobody", reason=self.absence
        )

    def _prompt(self, dispute: Dispute, spec: Spec, history: History) -> Prompt:
        attempt = dispute.attempt or history.attempt(1)
        files = ProjectFiles(attempt.project, self.bodies)
        if dispute.about == "expectation":
            parts = [f"The check: every run with no arguments {dispute.check}.", "This run does not."]
        else:
            parts = [f"The test {dispute.check}:\n{source_of(dispute.check, files, spec)}"]
            if dispute.evidence:
                parts.append(f"What happened:\n{dispute.evidence}")
        if objection := spec.suite.objections.get(dispute.check):
            parts.append(f"The program's author, who has an interest, objects to the test: {objection}")
        if proposed := spec.suite.proposals.get(dispute.check):
            update = only_cases(proposed, [case_name(dispute.check)])
            parts.append(f"The proposed update:\n{fenced(file_of(dispute.check), update)}")
        sections = [*task_sections(spec), *map(Section, parts)]
        if dispute.about != "old test":
            sections += _what_it_did(attempt, files, spec)
        is_older = dispute.about == "old test" or (dispute.about == "expectation" and dispute.source != "goal")
        if spec.job.changes_behaviour and not is_older:
            original = files.of(history.attempt(1).project)
            sections += [
                Section("The project before the change:"),
                *source_of_the_project(original, spec.goal),
            ]
        return Prompt("old-test-judge" if is_older else "judge", tuple(sections))


def _binds_unjudged(dispute: Dispute, spec: Spec) -> bool:
    """A generated test alone fails no new program. A change, though, has nothing else to show that it was made."""
    if dispute.about != "test":
        return True
    was_upheld = (earlier := spec.suite.ruling(dispute.check)) is not None and earlier.outcome == "upheld"
    return was_upheld or (spec.job.changes_behaviour and spec.tester.is_believed)


def _what_it_did(attempt: Attempt, files: ProjectFiles, spec: Spec) -> Iterator[Section]:
    yield from small_files((file.path for file in spec.inputs), files)
    if attempt.execution:
        printed = shorten(attempt.execution.stdout.strip(), 2000) or "(nothing)"
        written = ", ".join(list(attempt.written)[:20]) or "no file"
        yield Section(f"Its own run, apart from any test, wrote {written} and printed:\n{printed}", Priority.IMPORTANT)


def small_files(paths: Iterable[str], files: ProjectFiles) -> Iterator[Section]:
    """A preview shows a few rows, and a verdict on a total needs them all."""
    small = [path for path in paths if path in files.stored and files.stored[path].size <= 4000]
    for path in [path for path in small if not is_binary(files[path])][:3]:
        yield Section(
            f"As it was given, before any test wrote over it: {fenced(path, files.text(path))}", Priority.USEFUL
        )
