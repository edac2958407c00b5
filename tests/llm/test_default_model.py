"""The model that is asked when the user names none."""

import pytest
from langchain_openai import ChatOpenAI
from support.scripted import Raw, code, listing, plan

from sagecode.config import Config
from sagecode.state.providers import OPENAI

FIRST, SECOND, THIRD = OPENAI.default_models
MANY = [f"other-{number}" for number in range(11)]


@pytest.fixture
def unnamed(endpoint, monkeypatch):
    monkeypatch.delenv("SAGE_MODEL")
    endpoint.script(planner=plan(), coder=code("print(1)"))
    return endpoint


def test_the_first_choice_is_current():
    profile = ChatOpenAI(model=FIRST, api_key="unused").profile
    assert profile, f"langchain-openai no longer knows {FIRST}"
    assert profile.get("status") != "deprecated", "Put a current small model first in state/providers.py."
    assert profile["structured_output"]


def test_a_key_alone_leaves_the_choice_to_the_list(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-unused")
    endpoint = Config.load().endpoint(None, None)
    assert (endpoint.base_url, endpoint.model) == (OPENAI.url, None)


@pytest.mark.parametrize(
    ("page", "chosen"),
    [
        (listing(*MANY, THIRD, f"{FIRST}-healthcare", FIRST), FIRST),
        (listing(*MANY, f"openai/{THIRD}", f"openai/{SECOND}"), f"openai/{SECOND}"),
        (listing({"id": FIRST, "shutdown_date": "2020-01-01"}, {"id": THIRD, "shutdown_date": "2999-01-01"}), THIRD),
        (listing("nomic-embed-text", "mine", "yours"), "mine"),
        (Raw(403, {"error": {"message": "Missing scopes: api.model.read"}}), FIRST),
    ],
)
def test_the_choice_follows_what_is_offered(sage, unnamed, page, chosen):
    unnamed.pages["/v1/models"] = page
    unnamed.script(planner=Raw(401, {"error": "No further."}))
    assert f"using {chosen};" in sage("run", "Go").err
    assert [request.body["model"] for request in unnamed.seen] == [chosen]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("page", "said"), [(listing(*MANY), "lists 11, such as other-0"), (Raw(200, {"data": None}), "lists no model")]
)
def test_no_model_is_guessed_from_a_long_or_empty_list(sage, unnamed, page, said):
    unnamed.pages["/v1/models"] = page
    for ran in (sage("doctor"), sage("run", "Go")):
        assert (ran.code, said in " ".join(ran.said.split()), unnamed.seen) == (3, True, [])
    assert sage("resume", "--model", "other-3").code == 0


def test_a_run_of_a_retired_model_opens_and_goes_on_with_another(sage, unnamed):
    gone = Raw(404, {"error": {"message": "The model `gpt-4.1-mini` has been deprecated", "code": "model_not_found"}})
    unnamed.script(coder=lambda request: code("print(1)") if request.body["model"] == FIRST else gone)
    ran = sage("run", "Go", "--model", "gpt-4.1-mini", "--json")
    assert (ran.code, "choose one with --model" in ran.err) == (3, True)
    assert sage("show", ran.id).code == sage("resume", "--model", FIRST).code == 0
