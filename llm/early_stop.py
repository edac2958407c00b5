"""Reading a stream of llama.cpp's, with one reply or several, and leaving it once the rest is not worth the wait."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from openai.types.chat import ChatCompletionChunk

from .answer import Answer
from .reply_size import check_size

_CHUNKS_BETWEEN_CHECKS = 4
_WHOLE = ("stop", "files_complete")
# A reply that is this many times as long as the longest whole one is most likely repeating itself.
_STRAGGLING = 2


@dataclass
class _Choice:
    text: str = ""
    finish_reason: str = ""
    chunks: int = 0
    tokens: int = 0


def read_until(
    is_enough: Callable[[str], bool], chunks: Iterable[ChatCompletionChunk], on_text: Callable[[str], None]
) -> Answer:
    """Leaves early only at a chunk that says how many tokens have been taken so far."""
    choices: dict[int, _Choice] = defaultdict(_Choice)
    prompt_tokens = reported_tokens = 0
    for chunk in chunks:
        if chunk.usage:
            prompt_tokens, reported_tokens = chunk.usage.prompt_tokens, chunk.usage.completion_tokens
        for part in chunk.choices:
            choice = choices[part.index]
            choice.chunks += 1
            if choice.finish_reason != "files_complete":
                choice.text += part.delta.content or ""
                choice.finish_reason = part.finish_reason or choice.finish_reason
            check_size(choice.text, choice.chunks)
            if part.index == 0:
                on_text(choice.text)
            match getattr(chunk, "timings", None):
                case {"cache_n": int(cached), "prompt_n": int(read), "predicted_n": int(written)}:
                    prompt_tokens, choice.tokens = cached + read, written
                    is_due = not choice.finish_reason and choice.chunks % _CHUNKS_BETWEEN_CHECKS == 0
                    if is_due and is_enough(choice.text):
                        choice.finish_reason = "files_complete"
                    if not part.finish_reason and _nothing_to_wait_for(choices.values()):
                        return _answer(choices, prompt_tokens, 0)
    return _answer(choices, prompt_tokens, reported_tokens)


def _nothing_to_wait_for(choices: Collection[_Choice]) -> bool:
    whole = [len(choice.text) for choice in choices if choice.finish_reason in _WHOLE]
    unfinished = [len(choice.text) for choice in choices if not choice.finish_reason]
    if len(whole) < max(len(unfinished), 1):
        return False
    return all(length > _STRAGGLING * max(whole) for length in unfinished)


def _answer(choices: dict[int, _Choice], prompt_tokens: int, reported_tokens: int) -> Answer:
    """For several replies, llama.cpp's own total is that of one of them."""
    ordered = [choices[index] for index in sorted(choices)] or [_Choice()]
    first, *others = [choice for choice in ordered if choice.finish_reason in _WHOLE] or ordered[:1]
    counted = sum(choice.tokens for choice in ordered)
    written = max(counted, reported_tokens) if len(ordered) > 1 else reported_tokens or counted
    texts = tuple(choice.text for choice in others)
    return Answer(first.text, first.finish_reason or "dropped", prompt_tokens, written, others=texts)
