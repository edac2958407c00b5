"""A node's talk with a model that calls tools. The state holds it, so each turn is a step of the run."""

from .call import Call
from .project import Environment, Frozen, Project


class Desk(Frozen):
    """A role's copy of the project. What is not in it, the role can neither see nor run."""

    project: Project
    """With the role's edits so far."""
    may_edit: bool = False
    old: Environment | None = None
    """The releases under which it worked."""


class Turn(Frozen):
    question: str
    """A digest of all that was said before the reply."""
    call: Call
    """As the model gave it, with placeholders for secrets, and without its messages."""
    desk: Desk | None = None
    """Once its tools have run, as they left it."""
    results: list[str] | None = None
    """Of its tool calls. None until they have run."""

    @property
    def awaits_tools(self) -> bool:
        return bool(self.call.tool_calls) and self.results is None


class Conversation(Frozen):
    node: str
    """The node that is waiting. It starts again after each turn, and is given these replies back."""
    turns: list[Turn]
