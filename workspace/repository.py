"""A user's git repository. Nothing here runs its hooks or filters, or touches its work tree or its index."""

import os
import re
import subprocess
import tempfile
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ..state.errors import InputError, UnavailableError

_QUIET = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.splitIndex": "false",
    "core.safecrlf": "false",
    "protocol.allow": "never",  # a partial clone would fetch what it lacks, through a command of its choosing
}
# Inside a hook, these name the repository that called SAGE.
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_NO_AUTHOR = {"user.name": "SAGE", "user.email": "sage@localhost"}
_LINK, _SUBMODULE, _PLAIN, _EXECUTABLE = "120000", "160000", "100644", "100755"
_INDEX_RECORD = re.compile(
    r"\d+ (?P<id>\w+) 0\t(?P<name>[^\0]+)\0\s*ctime: (?P<changed>\d+):\d+\s+"
    r"mtime: (?P<seconds>\d+):(?P<nanoseconds>\d+)[^\0]*?size: (?P<size>\d+)"
)


class Entry(NamedTuple):
    mode: str
    object_id: str


class Commit(NamedTuple):
    message: str
    files: Mapping[str, bytes | None]
    """None deletes one."""


@dataclass
class Repository:
    folder: Path
    """The project's, which may lie below the repository's top. Names are relative to it."""

    def start_for(self, branch: str) -> str:
        """The latest commit, if such a branch can be made from it."""
        if self._run("rev-parse", "--is-inside-work-tree").stdout.strip() != b"true":
            said = self._run("rev-parse").stderr.decode(errors="replace").strip().partition("\n")[0]
            raise InputError(f"--branch needs a git work tree, and {self.folder} is none ({said or 'it is bare'}).")
        if not (commit := self.resolve("HEAD")):
            raise InputError(f"--branch starts from the latest commit, and {self.folder} has none yet.")
        self.check_new_branch(branch)
        return commit

    def fork_point(self, name: str) -> str:
        """The latest commit that both the work tree and the one of that name go back to."""
        if self._run("rev-parse", "--is-inside-work-tree").stdout.strip() != b"true":
            raise InputError(f"An audit compares with a commit, and {self.folder} is no git work tree.")
        if name.startswith("-") or not (commit := self.resolve(name)):
            raise InputError(f"--since: {self.folder} has no commit {name!r}. A shallow clone may need `git fetch`.")
        return self._run("merge-base", commit, "HEAD").stdout.decode().strip() or commit

    def messages_since(self, commit: str) -> str:
        words = ("log", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", f"{commit}..HEAD", "--", ".")
        return self._git(*words).strip()

    def plain_files(self, commit: str) -> dict[str, str]:
        """Each one's object."""
        return {
            name: entry.object_id for name, entry in self.entries(commit).items() if entry.mode in (_PLAIN, _EXECUTABLE)
        }

    def blob(self, object_id: str) -> bytes:
        return os.fsencode(self._git("cat-file", "blob", object_id))

    def resolve(self, name: str) -> str:
        return self._run("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").stdout.decode().strip()

    def message_of(self, commit: str) -> str:
        return self._git("cat-file", "commit", commit)

    def check_new_branch(self, name: str) -> None:
        if name.startswith("-") or name in ("HEAD", "@") or self._run("check-ref-format", _ref(name)).returncode:
            raise InputError(f"--branch: git does not allow a branch named {name!r}.")
        for taken in self._git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").splitlines():
            if f"{taken}/".startswith(f"{name}/") or name.startswith(f"{taken}/"):
                raise InputError(f"--branch: there is a branch {taken} already; choose another name than {name}.")

    def entries(self, commit: str) -> dict[str, Entry]:
        entries = {}
        for line in filter(None, self._git("ls-tree", "-r", "-z", commit).split("\0")):
            facts, _, name = line.partition("\t")
            mode, _, object_id = facts.split()
            entries[name] = Entry(mode, object_id)
        return entries

    def uncommitted(self, commit: str, names: Sequence[str]) -> tuple[list[str], list[str]]:
        """The files that differ from the commit or are gone, and those of `names` that it lacks."""
        entries = self.entries(commit)
        changed = [name for name in entries if not os.path.lexists(self.folder / name)]
        untracked = [name for name in names if name not in entries]
        for module in [name for name, entry in entries.items() if entry.mode == _SUBMODULE]:
            if inside := [name.removeprefix(f"{module}/") for name in names if name.startswith(f"{module}/")]:
                differing, new = Repository(self.folder / module).uncommitted(entries[module].object_id, inside)
                changed += [f"{module}/{name}" for name in differing]
                untracked = [name for name in untracked if not name.startswith(f"{module}/")]
                untracked += [f"{module}/{name}" for name in new]
        tracked = {name: entries[name] for name in names if name in entries}
        changed += [name for name, entry in tracked.items() if not self._is_of_the_kind(name, entry, untracked)]
        changed += self._edited({name: entry for name, entry in tracked.items() if entry.mode != _LINK})
        return list(dict.fromkeys(changed)), untracked

    def _is_of_the_kind(self, name: str, entry: Entry, untracked: Collection[str]) -> bool:
        """Whether it is still the same link, or a file that is as executable as it was."""
        path = self.folder / name
        if not path.is_symlink():
            mode = _EXECUTABLE if path.stat().st_mode & 0o100 else _PLAIN
            return entry.mode == mode or (entry.mode != _LINK and not self._trusts_modes)
        is_same = entry.mode == _LINK and Path(self._git("cat-file", "blob", entry.object_id)) == path.readlink()
        return is_same and os.path.relpath(path.resolve(), self.folder) not in untracked

    def _edited(self, entries: Mapping[str, Entry]) -> list[str]:
        """`git status` would run the filters. A file may be stored as it is, or with its line ends converted."""
        differing = list(entries)
        for options in (["--no-filters"], []):
            hashes = self._hashes(differing, options)
            differing = [name for name in differing if hashes[name] != entries[name].object_id]
        restored = self._filtered(differing, self._drivers_with("smudge|process"))
        known = self._untouched_since_git_read_them() if restored else {}
        unedited = {name for name in restored if known.get(name) == entries[name].object_id}
        return [name for name in differing if name not in unedited]

    def _untouched_since_git_read_them(self) -> dict[str, str]:
        """The object that the index has for each, which is the only way to know what a filter makes of a file."""
        objects = {}
        for record in _INDEX_RECORD.finditer(self._git("ls-files", "--stage", "--debug", "-z")):
            with suppress(OSError):
                status = (self.folder / record["name"]).lstat()
                now = [int(status.st_ctime), *divmod(status.st_mtime_ns, 10**9), status.st_size]
                if now == [int(number) for number in record.group("changed", "seconds", "nanoseconds", "size")]:
                    objects[record["name"]] = record["id"]
        return objects

    def add_branch(self, name: str, base: str, commits: Sequence[Commit]) -> None:
        entries = self.entries(base)
        self._check_storable(sorted({path for commit in commits for path in commit.files}), entries)
        prefix = self._git("rev-parse", "--show-prefix").removesuffix("\n")
        has_author = self._run("var", "GIT_COMMITTER_IDENT").returncode == 0
        parent = base
        with tempfile.TemporaryDirectory(prefix="sage-index-") as scratch:
            index = {"GIT_INDEX_FILE": str(Path(scratch, "index"))}
            self._git("read-tree", base, variables=index)
            for commit in commits:
                lines = []
                for path, body in commit.files.items():
                    stored = self._behind_link(path, entries)
                    entry = self._store(stored, body, entries.get(stored), base)
                    lines.append(f"{entry.mode} {entry.object_id}\t{prefix}{stored}\0")
                self._git("update-index", "-z", "--index-info", stdin=os.fsencode("".join(lines)), variables=index)
                tree = self._git("write-tree", variables=index).strip()
                words = ("commit-tree", "--no-gpg-sign", "-p", parent, tree)
                settings = {} if has_author else _NO_AUTHOR
                parent = self._git(*words, stdin=commit.message.encode(), settings=settings).strip()
        self._git("update-ref", "-m", "sage: new branch", _ref(name), parent, "")

    def begin_with(self, names: Sequence[str], message: str) -> None:
        """For a folder of SAGE's own: a repository whose only commit has these files."""
        self._git("init")
        self._git("add", "--force", "--", *names)
        words = ("commit-tree", "--no-gpg-sign", "-m", message, self._git("write-tree").strip())
        self._git("update-ref", "HEAD", self._git(*words, settings=_NO_AUTHOR).strip())

    def _check_storable(self, paths: list[str], entries: Mapping[str, Entry]) -> None:
        submodules = tuple(f"{name}/" for name, entry in entries.items() if entry.mode == _SUBMODULE)
        if inside := [path for path in paths if path.startswith(submodules)]:
            raise InputError(f"{inside[0]} is in a submodule, which a branch of this repository cannot change")
        if filtered := self._filtered(paths, self._drivers):  # one that encrypts, for instance
            raise InputError(f"git stores {filtered[0]} through a filter, which SAGE does not run")

    def _behind_link(self, path: str, entries: Mapping[str, Entry]) -> str:
        if path in entries and entries[path].mode == _LINK:
            return (self.folder / path).resolve().relative_to(self.folder).as_posix()
        return path

    def _store(self, path: str, body: bytes | None, old: Entry | None, base: str) -> Entry:
        if body is None:
            return Entry("0", "0" * len(base))
        keeps_crlf = old is not None and "\r\n" in self._git("cat-file", "blob", old.object_id)
        conversion = "--no-filters" if keeps_crlf else f"--path={path}"
        object_id = self._git("hash-object", "-w", conversion, "--stdin", stdin=body).strip()
        return Entry(old.mode if old else _PLAIN, object_id)

    def _hashes(self, names: Sequence[str], options: list[str]) -> dict[str, str]:
        batches = [names[start : start + 200] for start in range(0, len(names), 200)]
        hashes = [found for batch in batches for found in self._git("hash-object", *options, "--", *batch).split()]
        return dict(zip(names, hashes, strict=True))

    def _filtered(self, names: Sequence[str], drivers: Collection[str]) -> list[str]:
        fields = self._git("check-attr", "-z", "--stdin", "filter", stdin=os.fsencode("\0".join(names))).split("\0")
        return [name for name, driver in zip(fields[::3], fields[2::3], strict=False) if driver in drivers]

    @cached_property
    def _trusts_modes(self) -> bool:
        return self._run("config", "--bool", "core.fileMode").stdout.strip() != b"false"

    @cached_property
    def _drivers(self) -> set[str]:
        return self._drivers_with(".*")

    def _drivers_with(self, steps: str) -> set[str]:
        keys = self._run("config", "-z", "--name-only", "--get-regexp", rf"^filter\..*\.({steps})$").stdout
        return {key.removeprefix("filter.").rpartition(".")[0] for key in os.fsdecode(keys).split("\0") if key}

    def _git(
        self,
        *words: str,
        stdin: bytes = b"",
        variables: Mapping[str, str] = {},
        settings: Mapping[str, str] = {},
    ) -> str:
        settings = dict(settings)
        for driver in self._drivers:
            settings |= {f"filter.{driver}.{step}": "" for step in ("clean", "smudge", "process")}
            settings[f"filter.{driver}.required"] = "false"
        ran = self._run(*words, stdin=stdin, variables=variables, settings=settings)
        if ran.returncode:
            said = ran.stderr.decode(errors="replace").strip()
            raise UnavailableError(f"git {words[0]} failed in {self.folder}: {said}")
        return os.fsdecode(ran.stdout)

    def _run(
        self,
        *words: str,
        stdin: bytes = b"",
        variables: Mapping[str, str] = {},
        settings: Mapping[str, str] = {},
    ) -> subprocess.CompletedProcess[bytes]:
        environment = {name: value for name, value in os.environ.items() if name not in _ELSEWHERE} | dict(variables)
        # Unlike `git -c`, these take a name that holds an equals sign.
        count = int(environment.get("GIT_CONFIG_COUNT") or 0)
        for key, value in (_QUIET | dict(settings)).items():
            environment |= {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
            count += 1
        environment["GIT_CONFIG_COUNT"] = str(count)
        try:
            return subprocess.run(["git", *words], input=stdin, capture_output=True, cwd=self.folder, env=environment)
        except FileNotFoundError as error:
            raise UnavailableError(f"This needs git, and {error.filename} was not found.") from error


def _ref(branch: str) -> str:
    return f"refs/heads/{branch}"
