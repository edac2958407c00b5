"""Runs every cell of each notebook in notebooks.json. Its argument is the folder that holds nbclient."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import sage_smoke as smoke

_STARTED = time.monotonic()


def _show(msg: dict[str, Any]) -> None:
    """As it arrives, so that a cell that never ends still shows what it printed."""
    content = msg["content"]
    if msg["msg_type"] == "stream":
        (sys.stdout if content["name"] == "stdout" else sys.stderr).write(content["text"])
    elif msg["msg_type"] in ("execute_result", "display_data") and "text/plain" in content["data"]:
        print(content["data"].get("text/markdown", content["data"]["text/plain"]))


def _client(book: Any, folder: Path) -> Any:
    """Over Unix sockets, since not every sandbox has a loopback."""
    launcher = str(Path(__file__).with_name("sage_kernel.py"))
    kernel = {"argv": [sys.executable, launcher, str(folder), "-f", "{connection_file}"], "language": "python"}
    (folder / "sage").mkdir()
    (folder / "sage/kernel.json").write_text(json.dumps(kernel), encoding="utf-8")
    kernels = import_module("jupyter_client.kernelspec").KernelSpecManager(kernel_dirs=[str(folder)])
    manager = import_module("jupyter_client").AsyncKernelManager(
        kernel_name="sage", kernel_spec_manager=kernels, transport="ipc", ip=str(folder / "k")
    )
    client = import_module("nbclient").NotebookClient(book, km=manager, allow_errors=True, startup_timeout=600)
    process = client.process_message

    def show_and_process(msg: dict[str, Any], cell: Any, cell_index: int) -> Any:
        _show(msg)
        return process(msg, cell, cell_index)

    client.process_message = show_and_process
    return client


def _kernel_variables() -> dict[str, str]:
    variables = dict(os.environ)
    variables.pop("MPLBACKEND", None)  # the kernel then draws figures into the notebook
    if "SAGE_PROBE" in variables:  # the kernel starts late, and must report where it hangs before the time is up
        probe = json.loads(variables["SAGE_PROBE"])
        probe["seconds"] = max(probe["seconds"] - (time.monotonic() - _STARTED) - 1, 1)
        variables["SAGE_PROBE"] = json.dumps(probe)
    return variables


def _run_cell(client: Any, index: int, request: dict[str, Any], folder: Path) -> None:
    cell = client.nb.cells[index]
    name, start = f"runs cell {index + 1} of {request['path']}", request["starts"][index]
    tags = cell.metadata.get("tags", [])
    if "skip-execution" in tags:
        smoke.remark("gap", f"Cell {index + 1} of {request['path']} is tagged skip-execution, and did not run.")
        return
    may_raise = "raises-exception" in tags
    current = {"start": start, "source": cell.source, "may_raise": may_raise}
    (folder / "cell.json").write_text(json.dumps(current), encoding="utf-8")
    place = f'Traceback (most recent call last):\n  File "{request["path"]}", line {start}, in <module>\n'
    try:
        client.execute_cell(cell, index, execution_count=client.code_cells_executed + 1)
    except import_module("nbclient.exceptions").DeadKernelError:
        log = (folder / "log").read_text("utf-8", "replace")[-2000:]
        smoke.fail(name, "The kernel died.", f"{log}\n{place}DeadKernelError: the kernel died in this cell\n")
    if (folder / "traceback").exists():
        trace = (folder / "traceback").read_text("utf-8")
        smoke.fail(name, (folder / "exception").read_text("utf-8").strip(), trace)
    for output in cell.outputs:
        if output.output_type == "error" and not may_raise:  # such as a figure that cannot be drawn
            error = f"{output.ename}: {output.evalue}"
            smoke.fail(name, error, f"{place}{error}\n")
    smoke.passed(name)


def _run_notebook(request: dict[str, Any], folder: Path) -> None:
    nbformat, path = import_module("nbformat"), Path(request["path"]).resolve()
    try:
        book = nbformat.read(str(path), as_version=4)
    except Exception as error:
        detail = f"{request['path']} is not a valid notebook: {error}"
        smoke.fail(f"opens {request['path']}", detail, f"{detail}\n")
    code = [index for index, cell in enumerate(book.cells) if cell.cell_type == "code" and cell.source.strip()]
    (folder / "view.json").write_text(json.dumps({"path": str(path), "view": request["view"]}), encoding="utf-8")
    client = _client(book, folder)
    client.reset_execution_trackers()
    with (folder / "log").open("wb") as log:
        options = {"cwd": str(path.parent), "env": _kernel_variables(), "stdout": subprocess.DEVNULL, "stderr": log}
        try:
            with client.setup_kernel(cleanup_kc=True, **options):
                for index in code:
                    _run_cell(client, index, request, folder)
        finally:
            (smoke.REPORTS / "ran.ipynb").write_text(json.dumps(book, indent=1) + "\n", encoding="utf-8")


def _main() -> None:
    warnings.simplefilter("ignore")  # the probe would take the client's for the project's
    sys.path.insert(0, sys.argv[1])
    for request in json.loads((smoke.REPORTS / "notebooks.json").read_bytes()):
        with tempfile.TemporaryDirectory() as folder:
            _run_notebook(request, Path(folder))
    if not (smoke.REPORTS / "smoke.jsonl").exists():
        smoke.fail("runs a cell", "There is no code cell to run.", "There is no code cell to run.\n")


if __name__ == "__main__":
    _main()
