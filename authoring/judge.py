"""Settling a dispute: by the judge where one can be believed, and otherwise by what is safest."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from ..judging.candidates import agree_against
from ..judging.disputes import Dispute
from ..llm.caller import NO_ANSWER, Caller
from ..llm.prompt import Priority, Prompt, Section, fenced
from ..llm.request import ModelRequest
from ..state.attempt import Attempt
from ..state.history import History
from ..state.replies import JointOpinion, Opinion
from ..state.spec import Spec
from ..state.suite import Ruling
from ..state.text import is_binary, shorten
from ..workspace.files import Bodies, ProjectFiles
from .briefs import source_of, task_sections
from .context import source_of_the_project
from .desks import as_it_came
from .updates import given_up, in_dispute

_MOST_RULINGS = 20


@dataclass
class Judge:
    caller: Caller
    bodies: Bodies
    strong: bool
    absence: str
    """Why it is not asked, if it is not. It is set once it has given no usable reply."""

    def rule(self, disputes: Sequence[Dispute], spec: Spec, history: History) -> list[Ruling]:
        """In one call. Only old tests come several at a time."""
        made = [ruling for ruling in spec.suite.rulings if ruling.by == "judge"]
        joint = [ruling.step for ruling in made if ruling.about in ("old test", "earlier test")]
        if len(made) - len(joint) + len(set(joint)) >= _MOST_RULINGS * (spec.part + 1):
            self.absence = "The judge has made all its rulings."
        is_unclaimed = disputes[0].about == "earlier test" and not spec.goal
        if not (self.absence or is_unclaimed):
            desk = as_it_came(ProjectFiles(history.attempt(1).project, self.bodies), spec)
            request = ModelRequest("judge", self._prompt(disputes, spec, history), strong=self.strong, desk=desk)
            schema = JointOpinion if len(disputes) > 1 else Opinion
            try:
                return self.caller.ask_and_accept(schema, request, partial(self._rulings_from, disputes))
            except NO_ANSWER as error:
                self.absence = f"The judge gave no usable reply. {error}".strip()
        return [self._unjudged(dispute, spec, history) for dispute in disputes]

    def _rulings_from(self, disputes: Sequence[Dispute], opinion: Opinion) -> list[Ruling]:
        excepted = set()
        for name in opinion.exceptions if isinstance(opinion, JointOpinion) else ():
            named = {one.check for one in disputes if f"::{one.check}".endswith(f"::{name}")}
            if len(named) != 1:
                raise ValueError(f"the exception {name} is not the id of one of those tests")
            excepted |= named
        reason = shorten(" ".join(opinion.reason.split()), 600) or "The judge gave no reason."
        rulings = []
        for dispute in disputes:
            stays = (opinion.wrong == "program") != (dispute.check in excepted)
            rulings.append(self._ruling(dispute)(outcome="upheld" if stays else "withdrawn", by="judge", reason=reason))
        return rulings

    def _ruling(self, dispute: Dispute) -> partial[Ruling]:
        return partial(
            Ruling,
            check=dispute.check,
            about=dispute.about,
            evidence=dispute.evidence,
            source=dispute.source,
            step=self.caller.step,
        )

    def _unjudged(self, dispute: Dispute, spec: Spec, history: History) -> Ruling:
        ruling = self._ruling(dispute)
        if dispute.about == "test" and dispute.source == "goal":
            return ruling(outcome="upheld", by="nobody", reason="It repeats an example that the goal gives.")
        if dispute.about == "test" and (drafts := agree_against(dispute.check, dispute.evidence, history.drafts)) > 1:
            return ruling(outcome="withdrawn", by="drafts", reason=f"{drafts} independent drafts agree against it.")
        return ruling(
            outcome="upheld" if _binds_unjudged(dispute, spec) else "undecided", by="nobody", reason=self.absence
        )

    def _prompt(self, disputes: Sequence[Dispute], spec: Spec, history: History) -> Prompt:
        dispute = disputes[0]
        attempt = dispute.attempt or history.attempt(1)
        files = ProjectFiles(attempt.project, self.bodies)
        objections = [
            Section(f"The program's author, who has an interest, objects to the test: {objection}")
            for one in disputes
            if (objection := spec.suite.objections.get(one.check))
        ]
        if dispute.about == "old test":
            shown = map(Section, in_dispute(disputes, files, spec.suite))
            return Prompt("old-test-judge", (*task_sections(spec), *shown, *objections))
        if dispute.about == "earlier test":
            shown = map(Section, given_up(disputes, files.of(history.attempt(1).project), files))
            return Prompt("old-test-judge", (*task_sections(spec), *shown))
        if any(check.name == dispute.check and not check.is_specific for check in attempt.checks):
            parts = [f"The check: it {dispute.check}.", f"What happened:\n{dispute.evidence}"]
        elif dispute.about == "expectation":
            parts = [f"The check: every run with no arguments {dispute.check}.", "This run does not."]
        else:
            parts = [f"The test {dispute.check}:\n{source_of([dispute.check], files, spec)}"]
            if dispute.evidence:
                parts.append(f"What happened:\n{dispute.evidence}")
        sections = [*task_sections(spec), *map(Section, parts), *objections, *_what_it_did(attempt, files, spec)]
        is_older = dispute.about == "expectation" and dispute.source in ("user", "smoke")
        if spec.job.change_is_given and not is_older:
            sections.append(Section("Its author chose any name or wording that the request leaves open."))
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
