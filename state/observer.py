"""How a run reports what it is doing."""

from .run import RunState


class Observer:
    """Ignores everything. Subclass it to follow a run."""

    wants_text = False
    """Whether replies should be streamed to `text`."""

    def began(self, run_id: str) -> None:
        """The run is stored, and can be resumed from here on."""

    def started(self, node: str) -> None:
        """A node starts."""

    def finished(self, state: RunState) -> None:
        """The node `state.node` is done. The state has placeholders for its secrets."""

    def note(self, text: str) -> None:
        """Something that explains a wait."""

    def progress(self, label: str, done: int, total: int) -> None:
        """A download or conversion moved on."""

    def text(self, reply_so_far: str) -> None:
        """More of the model's reply arrived."""
