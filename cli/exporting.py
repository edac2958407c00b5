"""`sage export`."""

import json
import sys
from contextlib import suppress
from io import UnsupportedOperation
from pathlib import Path

from ..config import Config
from ..judging.layout import with_suite, with_updates
from ..runs.exports import delivered_files, step_record
from ..runs.masked import MaskedRun
from ..runs.timeline import project_at
from ..runs.upgrade_summary import summary_of
from ..state.errors import InputError
from ..state.run import RunState
from ..state.text import decode, one_line, visible
from ..store.runs import StoredRun
from ..store.store import open_store
from ..workspace.delivery import check_output_folder, deliver
from ..workspace.files import ProjectFiles, patch
from ..workspace.logins import WithLogins
from ..workspace.modes import mode_for_quoting, modes_of, narrow, write_report


def export(run_id: str, form: str, output: Path | None, step: int | None) -> None:
    with open_store(Config.load()) as store:
        run = store.find(run_id)
        if form in ("jsonl", "summary"):  # a patch and a folder are the project itself, which must work
            run = MaskedRun(run)
        state = run.state(step)
        modes = modes_of(ProjectFiles(state.project, run.blobs), state.spec)
        if form == "jsonl":
            calls, lines = run.calls(), []
            for earlier in run.steps():
                if earlier.state.step <= state.step:
                    record = step_record(run, earlier.state, calls) | {"time": earlier.time.isoformat()}
                    lines.append(json.dumps(record) + "\n")
            _write("".join(lines).encode(), output, mode_for_quoting(modes, modes))
        elif form == "summary":
            if not (summary := summary_of(state, run.blobs)):
                raise InputError(f"Run {run.id} is not an upgrade that passed, so it has no summary.")
            _write(summary.encode(), output, mode_for_quoting(modes, modes))
        elif form == "patch":
            source = run.settings().source_dir
            start = WithLogins(ProjectFiles(state.job.as_given(state), run.blobs), source)
            end = WithLogins(_files(run, state), source)
            _write(
                patch(start, end, MaskedRun(run).mask),
                output,
                mode_for_quoting(end.changed_from(start), end.modes | modes),
            )
        else:
            files = WithLogins(_files(run, state), run.settings().source_dir)
            folder = (output or Path(f"sage-{run.id}")).resolve()
            check_output_folder(folder)
            print(one_line(f"Exported to {deliver(files, state.spec, folder, run.id)}."))


def _files(run: StoredRun, state: RunState) -> ProjectFiles:
    if state.delivery:
        return delivered_files(state, run.blobs)
    files = ProjectFiles(project_at(state), run.blobs)
    if not (state.job.from_scratch and state.awaits_draft):
        return with_suite(with_updates(files, state.suite), state.spec)
    if not state.suite.files:
        raise InputError(f"Run {run.id} has written no files by step {state.step}.")
    return files.with_text(state.suite.files)


def _write(body: bytes, output: Path | None, allowed: int) -> None:
    if output is None or str(output) == "-":
        with suppress(UnsupportedOperation, PermissionError):  # it is no file, or another user's
            narrow(sys.stdout.fileno(), allowed)
        sys.stdout.buffer.write(visible(decode(body)).encode() if sys.stdout.isatty() else body)
        return
    try:
        write_report(output, body, allowed, replace=False)
    except OSError as error:
        raise InputError(f"{output} cannot be written: {error.strerror}.") from error
