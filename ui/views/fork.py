"""The dialog that starts a new run from a step of another."""

from dataclasses import replace

import streamlit as st

from ...runs.background import Fork
from ...runs.resuming import attempt_to_build_on, project_to_edit, without_the_models_repair
from ...state.run import RunState
from ...state.text import is_binary, visible
from ...store.runs import StoredRun
from ...workspace.files import ProjectFiles
from ..fields import resume_fields
from ..launching import launch_once
from ..markup import MOST_CHARACTERS, chips, errors_as_sentences, put, tag
from ..submissions import new_folder


@st.dialog("Fork this run", width="medium")
def show(run: StoredRun, state: RunState) -> None:
    with errors_as_sentences():
        lead = f"A new run goes on from step {state.step}. This one stays as it is."
        if without_the_models_repair(state) is not state:
            lead += " A hint, another model or an edit takes the place of the model's repair in this step."
        put(tag("p.muted", lead))
        budgets = run.state().options.model_dump(include={"max_iterations", "max_tokens", "use_model"})
        shown = state.model_copy(update={"options": state.options.model_copy(update=budgets)})
        choices = resume_fields(f"fork-{run.id}", shown, run.settings())
        project = project_to_edit(state)
        files = _edited_files(ProjectFiles(project, run.blobs), state, run.id) if project else {}
        clicked = st.button("Start the fork", type="primary", icon=":material/fork_right:")
        folder = state.goal or "fork"
        launch_once(
            "fork", clicked, lambda: Fork(run.id, state.step, replace(choices(), files=files), new_folder(folder))
        )


def _edited_files(files: ProjectFiles, state: RunState, run_id: str) -> dict[str, str]:
    """Streamlit forgets a field that is not on show, so the edits of each step are kept apart from it."""
    edits: dict[str, str] = st.session_state.setdefault(f"edits-{run_id}-{state.step}", {})
    paths = [path for path in files if path not in state.protected]
    source = f"As in attempt {attempt_to_build_on(state).number}" if state.attempts else "As drafted"
    path = st.selectbox(
        "Edit a file", paths, index=None, format_func=visible, placeholder=f"{source}, which the fork builds on"
    )
    if path and (is_binary(files[path]) or len(files[path]) > 5 * MOST_CHARACTERS):
        put(tag("p.muted", "That file is binary, or too large to edit here."))
    elif path:
        key = f"edit-{run_id}-{state.step}-{path}"

        def keep() -> None:  # a callback runs even when the same click picks another file
            edits[path] = st.session_state[key]

        with st.container(key="editor"):
            st.text_area("Its new text", edits.get(path, files.text(path)), height=200, key=key, on_change=keep)
    changed = {name: text for name, text in edits.items() if text != files.text(name)}
    put(*([tag("span.muted", "Edited"), chips(changed)] if changed else []))
    return changed
