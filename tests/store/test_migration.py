"""What the first release stored in other terms. tests/runs/test_released_runs.py has whole stores."""

import pytest
from langgraph.checkpoint.base import empty_checkpoint

from sagecode.config import Config
from sagecode.store.checkpoints import Saver, thread
from sagecode.store.migration import read_result, read_state
from sagecode.store.store import open_store

ATTEMPT = {"number": 1, "project": {}, "environment": {}, "stage": "run"}
REPAIR = {"origin": "model", "base": 1, "result": {"root_cause": "A fault."}}


@pytest.mark.parametrize(("status", "assurance"), [("verified", "ran"), ("failed", "none")])
def test_what_was_verified_without_a_grade_ran(status, assurance):
    assert read_state({"status": status}).assurance == assurance
    assert read_result(f'{{"status": "{status}"}}').assurance == assurance


def test_a_stored_grade_stays():
    assert read_result('{"status": "verified", "assurance": "tested"}').assurance == "tested"


@pytest.mark.parametrize(
    ("stored", "refused"),
    [
        ({}, True),
        ({"repair": REPAIR}, False),
        ({"attempts": []}, False),
        ({"stop_reason": "max_tokens"}, False),
        ({"node": "analyser"}, False),
        ({"refused": False}, False),
    ],
)
def test_a_repairing_step_that_left_no_repair_refused_it(stored, refused):
    assert read_state({"node": "coder", "attempts": [ATTEMPT]} | stored).refused == refused


def test_a_limit_gets_its_kind_from_its_words_and_what_is_stored_stays():
    execution = {"exit_code": 1, "limit": "the time limit of 60 s"}
    assert read_state({"attempts": [ATTEMPT | {"execution": execution}]}).latest.execution.limit_kind == "time"
    assert "limit_kind" not in execution


def test_the_graph_gets_checkpoints_and_unsaved_steps_in_todays_form():
    with open_store(Config.load()) as store:
        run = store.new_run()
        saver = Saver(run)
        limited = ATTEMPT | {"execution": {"exit_code": 1, "limit": "the memory limit"}}
        values = {"node": "feedback", "attempts": [limited], "repair": REPAIR}
        config = saver.put(thread(run.id), empty_checkpoint() | {"channel_values": values}, {}, {})
        saver.put_writes(config, [("node", "coder"), ("repair", None)], "task")
        read = saver.get_tuple(thread(run.id))
    assert read.checkpoint["channel_values"]["attempts"][0]["execution"]["limit_kind"] == "memory"
    assert read.checkpoint["channel_values"]["refused"] is False
    assert ("task", "refused", True) in read.pending_writes
