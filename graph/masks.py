"""The secrets of a run: those in the user's files, and those that their words or a program have shown since."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from ..masking.mask import Mask, all_text
from ..state.call import Call
from ..state.run import RunState
from ..workspace.files import Bodies
from ..workspace.secrets import mask_of_files


def mask_for(state: RunState, bodies: Bodies, calls: Callable[[], Sequence[Call]]) -> Mask:
    """It learns in the order things happened, so that a secret keeps its placeholder from step to step.

    A value that a model made up, such as a test's password, is no secret from it. The journal has each reply as it
    came, with placeholders, so whatever else stands in one is the model's own. Nor is a part of a file's name one.
    """

    @cache
    def public() -> str:
        replies = [[call.reply, *call.other_replies] for call in calls() if call.step <= state.step]
        return all_text([replies, list(bodies.tree(state.project.base))])

    mask = replace(mask_of_files(state.project.base, bodies), is_public=lambda value: value in public())
    later = [value for name, value in state if name != "attempts"]
    for part in ([state.goal, state.command, state.inputs], *state.attempts, later):
        mask = mask.knowing(all_text(part))
    return mask
