"""A new project's tester and coder are asked at once."""

import threading

import pytest
from support.acceptance import DAILY, RIGHT, build_fine, suite
from support.scripted import Raw, code


def test_each_is_asked_before_the_other_has_answered(sage, endpoint):
    both = threading.Barrier(2, timeout=60)

    def once_both_are_asked(answer):
        def reply(request):
            both.wait()
            return answer

        return reply

    ran = build_fine(sage, endpoint, tester=once_both_are_asked(suite(DAILY)), coder=once_both_are_asked(code(RIGHT)))
    assert (ran.json["assurance"], ran.json["model_calls"], len(endpoint.seen)) == ("tested", 3, 3)


@pytest.mark.slow
def test_the_draft_outlives_an_outage_of_the_tester(sage, endpoint):
    assert build_fine(sage, endpoint, tester=[Raw(401, {"error": "no"}), suite(DAILY)]).code == 3
    assert sage("resume", "--json").json["assurance"] == "tested"
    assert len(endpoint.asked("coder")) == 1


@pytest.mark.slow
def test_the_tests_outlive_an_outage_of_the_coder(sage, endpoint):
    assert build_fine(sage, endpoint, tester=suite(DAILY), coder=[Raw(401, {"error": "no"}), code(RIGHT)]).code == 3
    assert sage("resume", "--json").json["assurance"] == "tested"
    assert len(endpoint.asked("tester")) == 1


def test_no_draft_is_paid_for_before_a_review(sage, endpoint):
    assert build_fine(sage, endpoint, "--review", tester=suite(DAILY)).json["status"] == "waiting"
    assert not endpoint.asked("coder")
