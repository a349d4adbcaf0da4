"""A chat goes on when its model's context is full."""

import asyncio

import pytest

from tests.api.test_sessions import ACP, said
from tests.support.command_line import gema0_json
from tests.support.llama import llama_server
from tests.support.model_server import ErrorResponse

SUMMARY = "Summarised the dialog so far"


def notes(topic):
    return " ".join(f"The {topic} number {number} is in the cellar." for number in range(12))


async def test_a_chat_outlives_the_context_of_a_real_llama_cpp_server(admin, tmp_path):
    with llama_server(log := tmp_path / "llama.log", window=512) as url:
        await admin.post("agents", name="local", model="small", base_url=url)
        session = await admin.post("sessions", agent="local")
        for topic in ("barrel", "crate", "bottle"):
            messages = await admin.ask(session, f"{notes(topic)} Where are they?")
        assert "exceeds the available context size" in log.read_text()
        assert SUMMARY in said(messages, "tool") and len(said(messages)) == 3

        refusal = (await admin.ask(session, notes("cask") * 20))[-1]
        assert "does not fit the model's context of 512 tokens" in refusal["text"]
        assert len(said(await admin.ask(session, "How many crates are there?"))) == 4


@pytest.mark.parametrize(
    "refusal",
    [
        ErrorResponse(413, "Request Entity Too Large"),
        ErrorResponse(500, {"message": "Context size has been exceeded."}),
    ],
)
async def test_other_words_for_a_full_context_are_met_by_compacting(admin, model, refusal):
    model.script = ["First.", refusal, "Second."]
    session = await admin.post("sessions", agent="helper")
    await admin.ask(session, notes("barrel") * 4)
    assert said(await admin.ask(session, "Go on")) == ["First.", "Second."]
    assert model.aside in model.requests[-1].text and "barrel" not in model.requests[-1].text


async def test_a_window_that_is_set_is_kept_to_unasked(admin, model):
    assert (await admin.patch("agents/helper", context_window=2048))["context_window"] == 2048
    session = await admin.post("sessions", agent="helper")
    await admin.ask(session, notes("barrel") * 8)
    assert said(await admin.ask(session, "Go on"), "tool") == [SUMMARY]
    assert "barrel" not in model.requests[-1].text


async def test_a_person_compacts_a_chat_with_an_acp_agent(admin, repo):
    repo.write(
        {
            "acp_script.py": "say('The gist' if 'Summarise' in prompt else ['cellar' in prompt, 'gist' in prompt])"
        }
    )
    await admin.post("agents", name="talker", kind="acp", command=ACP)
    session = await admin.post("sessions", project_id=(await admin.project_in(repo))["id"], agent="talker")
    assert "nothing to compact" in await admin.refused("POST", f"sessions/{session['id']}/compact")
    await admin.ask(session, "It is in the cellar")
    assert await asyncio.to_thread(gema0_json, repo.path, "session", "compact", session["id"]) == {
        "compacted": True
    }
    assert said(await admin.ask(session, "Go on")) == ["[True, False]", "[False, True]"]
