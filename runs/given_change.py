"""Taking in a change that somebody else made."""

from collections.abc import Sequence

from ..state.audit import GivenChange
from ..state.paths import is_test_module
from ..state.project import Project
from ..state.run import RunState
from ..state.text import decode, is_binary
from ..state.trust import RECORD_NAME
from ..store.blobs import Blobs
from ..workspace.commits import Difference
from ..workspace.files import ProjectFiles
from ..workspace.suites import decides_the_tests


def with_given_change(state: RunState, difference: Difference, blobs: Blobs, keys: Sequence[str]) -> RunState:
    """Its project was the work tree, and becomes the commit. Source lies over that as text, as a model's edit does."""
    files = ProjectFiles(state.project, blobs)
    inputs = {file.path: files.stored[file.path] for file in state.inputs}
    committed = difference.committed_tree(files.stored, blobs.put_all, keys) | inputs
    base = Project(base=blobs.put_tree(committed))
    changed = {
        path: file
        for path, file in files.stored.items()
        if path not in committed or committed[path].digest != file.digest
    }
    is_text = (path for path in changed if not (decides_the_tests(path, files) or is_binary(files[path])))
    texts = {path: decode(files[path], path) for path in is_text if not path.endswith(".ipynb")}
    as_text = files.of(base).updated(files=texts)
    texts = {path: text for path, text in texts.items() if path.endswith(".py") or as_text[path] == files[path]}
    work = Project(
        base=base.base,
        files=texts,
        replaced={path: file for path, file in changed.items() if path not in texts or file.executable},
        deleted=sorted(committed.keys() - files.stored.keys()),
    )
    return state.model_copy(update={"project": base, "given_change": GivenChange(commit=difference.commit, work=work)})


def how_it_is_run(state: RunState, blobs: Blobs) -> ProjectFiles:
    """The files that say so: a change may not choose its own judge, unless it brings the first tests."""
    files = ProjectFiles(state.project, blobs)
    if state.given_change is None or any(map(is_test_module, files)):
        return files
    return files.of(state.given_change.work).without([RECORD_NAME])
