"""A change that somebody else made, and what an audit found against it."""

from .project import Frozen, Project


class GivenChange(Frozen):
    commit: str
    """What it is compared with. The run's project starts as that commit has it."""
    work: Project
    """The work tree, laid over that commit."""


class Finding(Frozen):
    what: str
    where: str
    input: str = ""
    """The test or the lines that show it."""
    command: str = ""
    """Shows it again, in the project's folder."""

    def __str__(self) -> str:
        lines = [f"{self.where}: {self.what}".removeprefix(": "), self.input, self.command and f"$ {self.command}"]
        return "\n".join(filter(None, lines))
