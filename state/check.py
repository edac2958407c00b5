"""What a project must do, and whether it did."""

from typing import Literal

from .execution import Frame
from .project import Frozen

CheckSource = Literal["user", "goal", "generated", "smoke"]


class Criterion(Frozen):
    kind: Literal[
        "file",
        "output",
        "any-output",
        "tests",
        "inputs",
        "threads",
        "reference",
        "test",
        "function",
        "result",
        "errors",
        "names",
        "own files",
        "releases",
        "removals",
        "idle code",
        "setup",
        "example",
        "picture",
        "looks",
        "data",
        "old test",
        "dependency",
        "installed",
    ]
    """'tests' is about the user's tests as a whole, and 'test' is one acceptance test."""
    subject: str = ""
    binding: bool = True
    source: CheckSource = "goal"
    disputable: bool = False
    """Whether it may itself be wrong, so that a failure goes to the judge first."""

    def __str__(self) -> str:
        return {
            "file": f"writes {self.subject}",
            "output": f'prints "{self.subject}"',
            "any-output": "prints something",
            "tests": "runs all its tests",
            "test": f"passes {self.subject}",
            "function": f"defines {self.subject}",
            "result": f"gets a result from {self.subject}",
            "inputs": "leaves the protected files unchanged",
            "threads": "has no thread that crashes",
            "errors": "has no error that its exit code hides",
            "names": "uses only names and arguments that exist" if self.subject else "uses no undefined name",
            "releases": "uses nothing that the new releases have dropped",
            "setup": "builds with `pip install .`",
            "removals": "relies on nothing that the old releases said would be removed",
            "idle code": "still runs the code that ran under the old releases",
            "example": f"runs `{self.subject}`",
            "picture": f"shows something in {self.subject}",
            "looks": f"looks as asked in {self.subject}",
            "data": self.subject,
            "old test": f"keeps {self.subject}",
            "dependency": f"declares a real package for {self.subject}",
            "installed": "works from its wheel as well as before",
            "own files": "destroys none of its own files",
            "reference": f"gives the same output as under {self.subject}",
        }[self.kind]


def expected_that(it_does: str, instead: str = "") -> str:
    return f"Expected that it {it_does}" + (f"; instead: {instead}" if instead else ", which is not so.")


class Check(Frozen):
    criterion: Criterion
    met: bool
    detail: str = ""
    evidence: str = ""
    """What happened in a test that failed."""
    places: list[Frame] = []
    """The lines that it is about."""
    skipped: bool = False
    needs_network: bool = False
    """A model's test that counts as not run, since such a test never has the network."""
    disputed: bool = False
    """It failed, and the judge has not yet said whether the program or the check is wrong."""
    strength: Literal["empty", "guard", "proof"] = "guard"
    """What a pass shows. A program that does nothing passes an empty test. Only a proof earns 'tested'."""

    @property
    def name(self) -> str:
        return self.criterion.subject if self.criterion.kind in ("test", "old test") else str(self.criterion)

    @property
    def is_example(self) -> bool:
        """A generated test that repeats one of the goal's own examples."""
        return (self.criterion.kind, self.criterion.source) == ("test", "goal")

    @property
    def is_specific(self) -> bool:
        """One test or expectation, and not a rule that every run must keep."""
        return self.criterion.kind in ("file", "output", "any-output", "test")

    @property
    def complaint(self) -> str:
        """Of one that is not met."""
        return expected_that(str(self.criterion), self.detail)

    def __str__(self) -> str:
        return f"{self.criterion} ({self.detail})" if self.detail else str(self.criterion)
