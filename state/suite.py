"""The tester's tests, and what was decided when one of them and the program disagreed."""

from typing import Literal

from .attempt import Attempt
from .check import CheckSource
from .paths import RelativePath
from .project import Frozen, digest_of

MOST_PICTURES_SHOWN = 8
NO_TESTER = "This model is too small to write acceptance tests, so there are none; --tester-model names one that can."


class Ruling(Frozen):
    check: str
    """The name of a check, the id of one of the project's older tests, or a repair's `repair_name`."""
    about: Literal["test", "expectation", "old test", "earlier test", "repair", "pictures"]
    """An earlier test is one that somebody else's change has broken, skipped or deleted."""
    outcome: Literal["upheld", "withdrawn", "undecided"]
    """'upheld' finds the program wrong, and 'withdrawn' the check. A withdrawn old test is one to be updated."""
    by: Literal["judge", "reviewer", "drafts", "user", "nobody"]
    reason: str
    evidence: str = ""
    """The failure that was ruled on."""
    source: CheckSource = "generated"
    step: int = 0


def repair_name(attempt: Attempt) -> str:
    """Earlier releases named a repair by its attempt."""
    which = attempt.edit_digest or f"in attempt {attempt.number}"
    return f"the repair {which} hides nothing"


def pictures_name(attempt: Attempt) -> str:
    """Attempts that draw the same share a ruling."""
    digests = "".join(file.digest for file in attempt.pictures.values())
    return f"the pictures {digest_of(digests.encode())[:12]} break a clause"


class Suite(Frozen):
    pending: bool = False
    """Whether the tester has yet to write it."""
    files: dict[RelativePath, str] = {}
    folder: str = "tests"
    """Where the files go."""
    approved: list[str] = []
    """Tests that the user wrote or edited in review, which are never disputed."""
    proposals: dict[str, str] = {}
    """By the id of an old test that a change may contradict: the tester's version of its file.

    A file's path stands for all of it but its tests: the imports, constants, fixtures and helpers.
    """
    turned_down: dict[str, str] = {}
    """Proposals that the judge did not accept. If the change then breaks that test, the tester has one more try."""
    rulings: list[Ruling] = []
    objections: dict[str, str] = {}
    """By test: why the repairer holds that the test is wrong."""
    had_second_round: bool = False
    """Whether the tester has been shown what its first tests missed."""

    def ruling(self, check: str) -> Ruling | None:
        return next((ruling for ruling in reversed(self.rulings) if ruling.check == check), None)

    @property
    def standing_rulings(self) -> list[Ruling]:
        """The last about each check."""
        return list({ruling.check: ruling for ruling in self.rulings}.values())

    @property
    def outdated(self) -> list[str]:
        """The old tests that the judge found contradicted by the request."""
        return [one.check for one in self.standing_rulings if one.about == "old test" and one.outcome == "withdrawn"]

    @property
    def updated(self) -> list[str]:
        return [test for test in self.outdated if test in self.proposals]

    @property
    def awaits_tester(self) -> bool:
        return self.pending or self.outdated != self.updated

    def with_ruling(self, ruling: Ruling) -> "Suite":
        proposals, turned_down = dict(self.proposals), dict(self.turned_down)
        if ruling.outcome == "upheld" and ruling.check in proposals:
            turned_down[ruling.check] = proposals.pop(ruling.check)
        rulings = [*self.rulings, ruling]
        return self.model_copy(update={"rulings": rulings, "proposals": proposals, "turned_down": turned_down})
