"""File bodies, each stored once by its hash and kept while any run refers to it."""

import json
import zlib
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter

from ..state.project import Tree, digest_of
from ..state.text import counted
from .database import Database, StoreError

_INLINE_CHARACTERS = 300
_DEFLATE_FROM_BYTES = 8192
_TREE: TypeAdapter[Tree] = TypeAdapter(Tree)


class Blobs:
    """The bodies that one run stores and reads."""

    def __init__(self, database: Database, run_id: str) -> None:
        self._database = database
        self._run_id = run_id
        self._kept: set[str] = set()
        self._trees: dict[str, Tree] = {}

    def flush(self) -> None:
        self._database.flush()

    def put_all(self, bodies: Iterable[bytes]) -> list[str]:
        named = [(digest_of(body), body) for body in bodies]
        if new := {digest: body for digest, body in named if digest not in self._kept}:
            with self._database.transaction(holding=self._run_id):
                # In one order everywhere, or two runs that store the same bodies could deadlock.
                for digest in sorted(new):
                    self._insert(digest, new[digest])
            self._kept.update(new)
        return [digest for digest, _ in named]

    def _insert(self, digest: str, body: bytes) -> None:
        self._database.execute("INSERT INTO run_blobs VALUES (?, ?) ON CONFLICT DO NOTHING", self._run_id, digest)
        if _read(self._database, digest) is None:  # a damaged body is replaced, which mends earlier runs too
            deflated = len(body) >= _DEFLATE_FROM_BYTES
            sql = """INSERT INTO blobs VALUES (?, ?, ?)
                ON CONFLICT (digest) DO UPDATE SET deflated = excluded.deflated, body = excluded.body"""
            self._database.execute(sql, digest, int(deflated), zlib.compress(body, 1) if deflated else body)

    def release(self) -> None:
        """Give up this run's bodies, and delete those that no other run uses. For a transaction that runs alone."""
        self._kept.clear()
        unshared = "SELECT digest FROM run_blobs WHERE run_id = ? EXCEPT SELECT digest FROM run_blobs WHERE run_id <> ?"
        self._database.execute(f"DELETE FROM blobs WHERE digest IN ({unshared})", self._run_id, self._run_id)
        self._database.execute("DELETE FROM run_blobs WHERE run_id = ?", self._run_id)

    def put(self, body: bytes) -> str:
        return self.put_all([body])[0]

    def get(self, digest: str) -> bytes:
        body = _read(self._database, digest)
        if body is None:
            raise StoreError(f"The store {self._database.location} has lost or damaged the file {digest[:12]}.")
        return body

    def put_tree(self, tree: Tree) -> str:
        return self.put(_TREE.dump_json(dict(sorted(tree.items()))))

    def tree(self, digest: str | None) -> Tree:
        if digest is None:
            return {}
        if digest not in self._trees:
            self._trees[digest] = _TREE.validate_json(self.get(digest))
        return self._trees[digest]

    def dumps(self, value: Any) -> str:
        """JSON in which each long string or container is a reference, so that what repeats is stored once."""
        bodies: list[bytes] = []
        text = json.dumps(_hoist(value, bodies, root=True), separators=(",", ":"))
        self.put_all(bodies)
        return text

    def loads(self, text: str | bytes, known: dict[str, Any] | None = None) -> Any:
        """`known` holds values already read, for a caller that reads many checkpoints and changes none."""
        return self._resolve(json.loads(text), {} if known is None else known)

    def _resolve(self, value: Any, known: dict[str, Any]) -> Any:
        match value:
            case {"$text": str(digest)} | {"$json": str(digest)} if len(value) == 1:
                key = f"{next(iter(value))}{digest}"
                if key not in known:
                    body = self.get(digest)
                    known[key] = body.decode() if "$text" in value else self.loads(body, known)
                return known[key]
            case dict():
                return {key.removeprefix("$"): self._resolve(item, known) for key, item in value.items()}
            case list():
                return [self._resolve(item, known) for item in value]
        return value


def _read(database: Database, digest: str) -> bytes | None:
    """None if the body is missing, or does not have its hash."""
    for deflated, stored in database.query("SELECT deflated, body FROM blobs WHERE digest = ?", digest):
        with suppress(zlib.error, TypeError):
            body = zlib.decompress(stored) if deflated else bytes(stored)
            return body if digest_of(body) == digest else None
    return None


def check_bodies(database: Database) -> None:
    """Reads every body that a run refers to."""
    damaged = set()
    for (digest,) in database.query("SELECT DISTINCT digest FROM run_blobs"):
        if _read(database, digest) is None:
            damaged |= {run for (run,) in database.query("SELECT run_id FROM run_blobs WHERE digest = ?", digest)}
    if damaged:
        raise StoreError(
            f"The store {database.location} has lost or damaged files of {counted(len(damaged), 'run')}: "
            f"{', '.join(sorted(damaged)[:10])}. Restore it from a backup, or remove them with `sage rm`."
        )


def _hoist(value: Any, bodies: list[bytes], root: bool = False) -> Any:
    if isinstance(value, dict):
        # A doubled $ keeps a file named "$text" from reading as a reference.
        value = {"$" + key if key.startswith("$") else key: _hoist(item, bodies) for key, item in value.items()}
    elif isinstance(value, list | tuple):
        value = [_hoist(item, bodies) for item in value]
    text = value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
    if root or len(text) <= _INLINE_CHARACTERS:
        return value
    body = text.encode("utf-8", "replace")
    bodies.append(body)
    return {"$text" if isinstance(value, str) else "$json": digest_of(body)}
