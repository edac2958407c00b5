"""Bounds on what is read from an endpoint. Each is above what the largest reply cap allows."""

from collections.abc import Iterator

import httpx2

_MOST_MEGABYTES = 48
_MOST_CHARACTERS = 1_000_000
_MOST_CHUNKS = 140_000


class ReplyTooLong(Exception):
    """Its message is the bound that was passed."""


def bound_body(response: httpx2.Response) -> None:
    """Every way to read a body goes through `iter_bytes`, which gives it decompressed."""
    unbounded = response.iter_bytes

    def iter_bytes(chunk_size: int | None = None) -> Iterator[bytes]:
        size = 0
        for piece in unbounded(chunk_size):
            size += len(piece)
            if size > _MOST_MEGABYTES * 2**20:
                response.close()
                raise ReplyTooLong(f"{_MOST_MEGABYTES} MB")
            yield piece

    response.iter_bytes = iter_bytes  # type: ignore[method-assign]


def check_size(text: str, chunks: int = 0) -> None:
    """LangChain keeps every chunk of a stream, even an empty one."""
    if len(text) > _MOST_CHARACTERS:
        raise ReplyTooLong(f"{_MOST_CHARACTERS:,} characters")
    if chunks > _MOST_CHUNKS:
        raise ReplyTooLong(f"{_MOST_CHUNKS:,} chunks")
