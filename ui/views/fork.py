"""The dialog that starts a new run from a step of another."""

import streamlit as st

from ...runs.background import Fork
from ...runs.steering import Steering
from ...state.run import RunState
from ...state.text import is_binary, visible
from ...store.runs import StoredRun
from ...workspace.files import ProjectFiles
from ..launching import launch_once
from ..markup import MOST_CHARACTERS, errors_as_sentences, put, tag
from ..submissions import new_folder


@st.dialog("Fork this run", width="medium")
def show(run: StoredRun, state: RunState) -> None:
    with errors_as_sentences():
        put(tag("p.muted", f"A new run goes on from step {state.step}. This one stays as it is."))
        options, settings = run.state().options, run.settings()
        hint = st.text_area("Hint for the model", height=70, placeholder="What it should know or do differently")
        first, second, third = st.columns([2, 1, 1])
        usual = settings.endpoint.model or "The same"
        model = first.text_input("Another model", placeholder=usual if options.use_model else "None")
        iterations = second.number_input("Iterations", 1, 1000, options.max_iterations)
        tokens = third.number_input("Tokens", 1, 10**12, options.max_tokens, 10_000)
        if not options.use_model:
            st.caption("This run uses no model, so a hint counts only if you name one.")
        steering = Steering(
            max_iterations=None if iterations == options.max_iterations else iterations,
            max_tokens=None if tokens == options.max_tokens else tokens,
            model=model.strip() or None,
            hint=hint.strip() or None,
            files={} if state.awaits_draft else _edited_file(ProjectFiles(state.project, run.blobs), state),
        )
        clicked = st.button("Start the fork", type="primary", icon=":material/fork_right:")
        launch_once("fork", clicked, lambda: Fork(run.id, state.step, steering, new_folder(state.goal or "fork")))


def _edited_file(files: ProjectFiles, state: RunState) -> dict[str, str]:
    paths = [path for path in files if path not in state.protected]
    path = st.selectbox("Edit a file", paths, index=None, format_func=visible, placeholder="None")
    if path is None:
        return {}
    if is_binary(files[path]) or len(files[path]) > 5 * MOST_CHARACTERS:
        put(tag("p.muted", "That file is binary, or too large to edit here."))
        return {}
    with st.container(key="editor"):
        text = st.text_area("Its new text", files.text(path), height=200, key=f"edit-{state.step}-{path}")
    return {} if text == files.text(path) else {path: text}
