"""A plan that awaits review, to edit, approve or reject."""

import streamlit as st

from ...nodes.review import Decision
from ...runs.background import Resume
from ...runs.runner import checked_decision
from ...state.replies import Plan, PlannedFile, SuccessCriteria
from ...state.run import RunState
from ...store.runs import StoredRun
from .. import panels
from ..launching import launch_once
from ..markup import notice, put
from ..submissions import lines_of


def show(run: StoredRun, state: RunState) -> None:
    assert state.plan is not None
    if run.is_active():
        put(notice("Another process, such as a terminal, is asking about this plan.", "setback"), *panels.plan(state))
        return
    put(notice("The plan awaits your review. Change what you like; lists take one item on each line.", "setback"))
    with st.form(f"review-{run.id}", border=False, enter_to_submit=False):
        edited = _fields(state.plan)
        with st.container(horizontal=True):
            approved = st.form_submit_button("Approve the plan", type="primary", icon=":material/check:")
            rejected = st.form_submit_button("Reject it")

    def job() -> Resume:
        if rejected:
            return Resume(run.id, decision=Decision(action="reject"))
        decision = Decision(action="approve") if edited == state.plan else Decision(action="edit", plan=edited)
        checked_decision(decision, state)
        return Resume(run.id, decision=decision)

    launch_once("review", approved or rejected, job)


def _fields(plan: Plan) -> Plan:
    description = st.text_area("Description", plan.description, height=68)
    listed = "\n".join(f"{file.path}: {' '.join(file.purpose.split())}".removesuffix(": ") for file in plan.files)
    left, right = st.columns([2, 1])
    files = left.text_area("Files, as path: purpose", listed, height=68)
    entry_point = right.text_input("Entry point", plan.entry_point)
    first, second, third = st.columns(3)
    criteria = plan.success_criteria
    requirements = first.text_area("Requirements", "\n".join(plan.requirements), height=68)
    artifacts = second.text_area("Files it should write", "\n".join(criteria.artifacts), height=68)
    markers = third.text_area("Text it should print", "\n".join(criteria.stdout_markers), height=68)
    needs = {file.path: file.depends_on for file in plan.files}
    planned = []
    for line in lines_of(files):
        path, _, purpose = (part.strip() for part in line.partition(":"))
        planned.append(PlannedFile(path=path, purpose=purpose, depends_on=needs.get(path, [])))
    return Plan(
        description=description,
        files=planned,
        requirements=lines_of(requirements),
        entry_point=entry_point.strip(),
        success_criteria=SuccessCriteria(artifacts=lines_of(artifacts), stdout_markers=lines_of(markers)),
    )
