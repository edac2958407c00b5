"""What is private stays private, wherever SAGE puts it."""

import io
import zipfile
from pathlib import Path

import pytest
from support import spawn, write
from support.projects import BROKEN, FIX, build
from support.scripted import code, edit, plan, repair

from sagecode.config import Config
from sagecode.runs.exports import delivered_files
from sagecode.store.store import open_store
from sagecode.ui.previews import zipped

MODES = {"main.py": 0o600, "run.sh": 0o750, "shared.txt": 0o664, "own/a.txt": 0o644, "own": 0o700, "empty": 0o700}


def modes_in(folder, names=MODES):
    return {name: Path(folder, name).stat().st_mode & 0o777 for name in names}


@pytest.fixture
def project(endpoint):
    folder = write("p", {"main.py": BROKEN, "run.sh": "", "shared.txt": "", "own/a.txt": ""})
    (folder / "empty").mkdir()
    for name, mode in MODES.items():
        (folder / name).chmod(mode)
    endpoint.script(feedback=FIX)
    return folder


def test_files_and_folders_keep_their_modes_in_every_copy(sage, project):
    run_id = sage("fix", project, "-o", "out", "--json").id
    sage("export", run_id, "-o", "exported")
    assert modes_in("out") == modes_in("exported") == MODES
    with open_store(Config.load()) as store:
        run = store.find(run_id)
        packed = zipped(delivered_files(run.state(), run.blobs), run.state().spec)
    entries = zipfile.ZipFile(io.BytesIO(packed)).infolist()
    assert {entry.filename.rstrip("/"): entry.external_attr >> 16 & 0o777 for entry in entries} == MODES


@pytest.mark.parametrize("exists", [False, True])
def test_a_private_project_is_delivered_to_a_private_folder(sage, project, exists):
    project.chmod(0o700)
    if exists:
        Path("out").mkdir(0o755)
    sage("fix", project, "-o", "out")
    assert modes_in(".", ["out"]) == {"out": 0o700}


@pytest.mark.slow
def test_what_quotes_a_private_file_is_private(sage, project):
    write(".", {"old.md": "", "redirected": ""})
    run_id = sage("fix", project, "--summary", "old.md", "--junit", "j.xml", "--json").id
    for form in ("patch", "jsonl"):
        sage("export", run_id, "--format", form, "-o", form)
    with Path("redirected").open("w") as file:
        spawn("export", run_id, "--format", "patch", stdout=file).communicate()
    assert set(modes_in(".", ["old.md", "j.xml", "patch", "jsonl", "redirected"]).values()) == {0o600}


def test_a_patch_of_open_files_is_open(sage, project):
    (project / "main.py").chmod(0o644)
    sage("export", sage("fix", project, "--json").id, "--format", "patch", "-o", "patch")
    assert Path("patch").stat().st_mode == (write(".", {"any": ""}) / "any").stat().st_mode


def test_inputs_and_private_output_keep_their_modes(sage, endpoint):
    write(".", {"in/a.txt": "1", "b.txt": "2"})
    wanted = {"in": 0o700, "in/a.txt": 0o640, "b.txt": 0o600}
    for name, mode in wanted.items():
        Path(name).chmod(mode)
    main = "import os\nprint(6, file=open('c.txt', 'w'))\nos.chmod('c.txt', 0o600)\nprint(6)"
    endpoint.script(planner=plan(artifacts=["c.txt"]), coder=code(main))
    assert build(sage, "--input", "in", "--input", "b.txt", "--without", "tests").code == 0
    assert modes_in("out", [*wanted, "c.txt"]) == wanted | {"c.txt": 0o600}


def test_a_private_folder_whose_only_file_is_replaced_stays_private(sage, endpoint):
    (write("p", {"main.py": BROKEN, "own/a.py": "x = 1"}) / "own").chmod(0o700)
    edits = edit("", "", "own/a.py", "delete"), edit("", "x = 1\n", "own/b.py", "create")
    endpoint.script(feedback=repair(*FIX["edits"], *edits))
    assert (sage("fix", "p", "--apply").code, modes_in("p", ["own"])) == (0, {"own": 0o700})
