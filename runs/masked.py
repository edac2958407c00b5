"""A stored run as reports and exports read it: with placeholders for its secrets."""

from functools import cached_property

from ..graph.masks import mask_for
from ..masking.mask import Mask, all_text
from ..state.call import Call
from ..state.project import Tree
from ..state.run import Result, RunState
from ..state.text import decode, is_binary
from ..store.blobs import Blobs
from ..store.runs import Step, StoredRun


class MaskedRun(StoredRun):
    """It knows the secrets of `state`, by default the latest. Whatever hands over the project itself reads `real`."""

    def __init__(self, real: StoredRun, state: RunState | None = None) -> None:
        super().__init__(real.database, real.id)
        self.real, self._state = real, state
        self.blobs = _MaskedBlobs(self)

    @cached_property
    def mask(self) -> Mask:
        return mask_for(self._state or self.real.state(), self.real.blobs, self.real.calls)

    def start(self) -> RunState:
        return self.mask.hide(self.real.start())

    def result(self) -> Result:
        return self.mask.hide(self.real.result())

    def state(self, step: int | None = None) -> RunState:
        return self.mask.hide(self.real.state(step))

    def steps(self) -> list[Step]:
        return [Step(step.time, self.mask.hide(step.state)) for step in self.real.steps()]

    def calls(self) -> list[Call]:
        """Those that an earlier release sent have their secrets in them."""
        calls = self.real.calls()
        return self.mask.knowing(all_text([call.messages for call in calls])).hide(calls)


class _MaskedBlobs(Blobs):
    def __init__(self, run: MaskedRun) -> None:
        super().__init__(run.database, run.id)
        self._run = run

    def tree(self, digest: str | None) -> Tree:
        return self._run.real.blobs.tree(digest)

    def get(self, digest: str) -> bytes:
        body, mask = self._run.real.blobs.get(digest), self._run.mask
        if not mask.secrets or is_binary(body):
            return body
        text = decode(body)
        return body if (hidden := mask.hide(text)) == text else hidden.encode()
