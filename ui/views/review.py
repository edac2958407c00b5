"""What a waiting run asks: answers to its questions, or a review of its plan and tests."""

import streamlit as st

from ...authoring.plans import edited_plan
from ...nodes.review import Decision
from ...runs.background import Resume
from ...runs.runner import checked_decision
from ...state.errors import InputError
from ...state.paths import plain_path
from ...state.replies import Plan, PlannedFile, SuccessCriteria, question_and_guess
from ...state.requirements import is_suggestible
from ...state.run import RunState
from ...state.suite import Suite
from ...store.runs import StoredRun
from .. import panels
from ..fields import choose_kind
from ..launching import launch_once
from ..markup import label, notice, put, tag
from ..submissions import lines_of


def ask(run: StoredRun, state: RunState) -> None:
    """A widget's label is read as Markdown, so each question stands above its field."""
    assert state.plan is not None
    if run.is_active():
        put(notice("Another process, such as a terminal, is asking these questions.", "setback"), *panels.plan(state))
        return
    put(notice("The goal leaves this open. Keep each guess, or write your own answer.", "setback"))
    answers = []
    for number, (question, guess) in enumerate(map(question_and_guess, state.plan.questions), 1):
        put(tag("p.prose", tag("b", question)))
        key = f"answer-{run.id}-{number}"
        answers.append(st.text_area(f"Answer {number}", guess, height=68, key=key, label_visibility="collapsed"))
    clicked = st.button("Go on with these answers", type="primary", icon=":material/check:")
    launch_once("answers", clicked, lambda: Resume(run.id, answers=answers))


def show(run: StoredRun, state: RunState) -> None:
    assert state.plan is not None
    if run.is_active():
        elsewhere = notice("Another process, such as a terminal, is asking about this plan.", "setback")
        put(elsewhere, *panels.plan(state), *panels.tests(state.suite))
        return
    put(notice("The plan awaits your review. Change what you like; lists take one item on each line.", "setback"))
    with st.container():
        plan, tests = _fields(state.plan, state.job.from_scratch), _tests(state.suite)
        with st.container(horizontal=True):
            approved = st.button("Approve the plan", type="primary", icon=":material/check:")
            rejected = st.button("Reject it")

    def job() -> Resume:
        if rejected:
            return Resume(run.id, decision=Decision(action="reject"))
        decision = Decision(action="approve")
        if plan != state.plan:
            decision.action, decision.plan = "edit", plan
        if tests != state.suite.files:
            decision.action, decision.tests = "edit", tests
        checked_decision(decision, state)
        if decision.plan:
            _check_nothing_is_dropped(plan, state)
        return Resume(run.id, decision=decision)

    launch_once("review", approved or rejected, job)


def _check_nothing_is_dropped(plan: Plan, state: RunState) -> None:
    """What is of no use in a model's plan is quietly left out, which must not happen to the user's own lines."""
    assert state.plan is not None
    known = {file.path for file in (*state.plan.files, *edited_plan(plan, state.spec).files)}
    if paths := [file.path for file in plan.files if plain_path(file.path) not in known]:
        raise InputError(f"{paths[0]} is an input or a file of SAGE's own, so the plan cannot write it.")
    if texts := [text for text in plan.requirements if not (text in state.plan.requirements or is_suggestible(text))]:
        raise InputError(f"The requirement {texts[0]!r} must be a package's name, with or without a version.")


def _fields(plan: Plan, is_new: bool) -> Plan:
    """A project that exists keeps its kind."""
    description = st.text_area("Description", plan.description, height=68)
    kind = choose_kind(None, plan.kind) if is_new else plan.kind
    listed = "\n".join(f"{file.path}: {' '.join(file.purpose.split())}".removesuffix(": ") for file in plan.files)
    left, right = st.columns([2, 1])
    files = left.text_area("Files, as path: purpose", listed, height=68)
    entry_point = right.text_input("Entry point", plan.entry_point)
    first, second, third = st.columns(3)
    criteria = plan.success_criteria
    requirements = first.text_area("Requirements", "\n".join(plan.requirements), height=68)
    artifacts = second.text_area("Files it should write", "\n".join(criteria.artifacts), height=68)
    markers = third.text_area("Text it should print", "\n".join(criteria.stdout_markers), height=68)
    st.caption("A file or text that you add is required. One from the planner is required only if your goal names it.")
    interface = st.text_area("Interface, which both the tests and the code follow", plan.interface, height=68)
    needs = {file.path: file.depends_on for file in plan.files}
    planned = []
    for line in lines_of(files):
        path, _, purpose = (part.strip() for part in line.partition(":"))
        planned.append(PlannedFile(path=path, purpose=purpose, depends_on=needs.get(path, [])))
    edits = {
        "description": description,
        "files": planned,
        "requirements": lines_of(requirements),
        "entry_point": entry_point.strip(),
        "success_criteria": SuccessCriteria(artifacts=lines_of(artifacts), stdout_markers=lines_of(markers)),
        "kind": kind,
        "interface": interface,
    }
    return plan.model_copy(update=edits)


def _tests(suite: Suite) -> dict[str, str]:
    """A widget's label is read as Markdown, so each path stands above its field."""
    rule = (
        "A test that you write or change is yours, and is never withdrawn. "
        "If you change the interface and not the tests, they are written again."
    )
    put(label("Acceptance tests"), tag("p.muted", rule))
    texts, tests = suite.files or {f"{suite.folder}/test_acceptance.py": ""}, {}
    with st.container(key="tests", gap="xsmall"):
        for number, (path, source) in enumerate(texts.items(), 1):
            put(tag("code", path))
            height = 240 if source else 68
            edited = st.text_area(f"Test file {number}", source, height=height, label_visibility="collapsed")
            if edited.strip():
                tests[path] = edited
    return tests
