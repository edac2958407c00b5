"""A smaller reply cap to try, from the words in which a server refused this one."""

import re

SMALLEST_REPLY_CAP = 1024

_BLAMES_CAP = re.compile(
    r"max_?(completion|new|output)?_?tokens|in the (completion|output)|output tokens", re.IGNORECASE
)
_CONTEXT = re.compile(r"context length (?:is|of) (\d+)")
_PROMPT = re.compile(r"(at least )?(\d+) (?:in the messages|input tokens|of text input)")
_OVER_ALLOWANCE = re.compile(r"Limit (\d+), Requested (\d+)")


def lower_cap(complaint: str, cap: int) -> int | None:
    return max(cap // 2, SMALLEST_REPLY_CAP) if _BLAMES_CAP.search(complaint) and cap > SMALLEST_REPLY_CAP else None


def cap_beside_prompt(complaint: str, cap: int, estimated_prompt: int) -> int | None:
    """For a limit that prompt and reply share. None when it is the prompt that must give way."""
    context, prompt = _CONTEXT.search(complaint), _PROMPT.search(complaint)
    free = cap
    if allowance := _OVER_ALLOWANCE.search(complaint):
        free = cap + int(allowance[1]) - int(allowance[2])
    elif context and prompt:
        is_counted = not prompt[1]  # vLLM may stop counting at the first token too many
        free = int(context[1]) - (int(prompt[2]) if is_counted else estimated_prompt)
        if is_counted and free < SMALLEST_REPLY_CAP:
            return None
    return free if SMALLEST_REPLY_CAP <= free < cap else lower_cap(complaint, cap)
