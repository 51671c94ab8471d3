"""KoboldAI's and KoboldCpp's routes, as their clients use them."""

import json
import re

import pytest
from transformers import AutoTokenizer

from taleloom.app.context.excerpt import excerpt_of
from taleloom.app.settings.groups import GenerationSettings, LoreEntry, Notes

GENERATE, STREAM = "/api/v1/generate", "/api/extra/generate/stream"
COUNTING = {"prompt": "1, 2, 3, 4,", "temperature": 0, "max_length": 12}


def read_by(api, **body):
    """The text that the model was given."""
    with api.watching() as seen:
        api.generate(**{"max_length": 1} | body)
    pieces = api.loaded.model.tokenizer.pieces
    return b"".join(pieces[id_] for id_ in seen[0].prompt.tokens).decode()


def test_what_clients_ask_on_connecting(api, llama):
    for path, answer in {
        "/api/v1/model": {"result": llama.name},
        "/api/latest/model/": {"result": llama.name},
        "/api/v1/info/version": {"result": "1.2.5"},
        "/api/extra/version": {"result": "KoboldCpp", "version": "1.88", "protected": False},
        "/api/v1/config/max_context_length": {"value": 512},
        "/api/extra/true_max_context_length": {"value": 512},
        "/api/v1/config/max_length": {"value": 180},
        "/api/extra/preloadstory": {},
    }.items():
        assert api.get(path).json() == answer
    for path, status in [("/sdapi/v1/sd-models", 404), (GENERATE, 405)]:
        response = api.get(path)
        assert response.status_code == status
        assert response.json()["detail"]["type"] == f"generic.error_{status}"


def test_a_reply_is_what_the_command_line_writes(api, llama, cli):
    flags = ["--raw", "--allow-eos", "--seed", 3, "--count", 2, "--tokens", 20, "--top-k", 9]
    written = cli.json("write", "The ferry left", "--model", llama, *flags)["passages"]
    body = {"sampler_seed": 3, "n": 2, "max_length": 20, "top_k": 9, "temperature": 1, "top_p": 1}
    results = api.ask(GENERATE, prompt="The ferry left", **body)["results"]
    assert [result["text"] for result in results] == [passage["text"] for passage in written]
    assert api.get("/api/extra/perf").json()["last_token_count"] == sum(
        len(passage["tokens"]) for passage in written
    )


def test_every_field_reaches_its_setting(api):
    body = {
        "max_length": 3, "temperature": 0.5, "top_k": -1, "top_p": 0.9, "top_a": 4, "tfs": 0.8,
        "typical": 0.7, "min_p": 0.1, "rep_pen": 1.1, "repeat_penalty": 1.2, "rep_pen_range": 64,
        "rep_pen_slope": 3, "sampler_order": [5, 0, 1, 2, 3, 4], "sampler_seed": 2**64 - 1,
        "presence_penalty": 0.3, "frequency_penalty": 0.4, "dry_multiplier": 0.6, "dry_base": 2,
        "dry_allowed_length": 3, "dry_penalty_last_n": 0, "dry_sequence_breakers": '["\\n", ""]',
        "xtc_probability": 0.2, "xtc_threshold": 0.3, "banned_tokens": ["sea"], "trim_stop": True,
        "stop_sequence": ["You:", ""], "logit_bias": {"7": -500}, "use_default_badwordsids": True,
        "mirostat": 0, "grammar": "", "images": [], "quiet": True, "memory": None,
    }  # fmt: skip
    with api.watching() as seen:
        api.generate(**body)
    assert seen[0].settings == GenerationSettings(
        framing="plain", ban_worn_phrases=False,
        tokens=3, ending="cut", temperature=0.5, top_k=0, top_p=0.9, top_a=1, tail_free=0.8,
        typical=0.7, min_p=0.1, repetition_penalty=1.2, repetition_range=64, repetition_slope=3,
        sampler_order=(
            "repetition", "temperature", "top_k", "top_a", "top_p", "min_p", "tail_free", "typical"
        ),
        seed=2**64 - 1, presence_penalty=0.3, frequency_penalty=0.4, dry_multiplier=0.6, dry_base=2,
        dry_allowed_length=3, dry_range=0, dry_breaker=("\n",), xtc_probability=0.2,
        xtc_threshold=0.3, ban=("sea",), stop=("You:",), bias=("[7]=-100",),
        keep_spelling=False,
    )  # fmt: skip


def test_the_end_of_text_can_be_wanted_or_banned(api):
    wanted = {"prompt": "a", "logit_bias": {"2": 100}, "max_length": 4}
    assert api.ask(GENERATE, **wanted)["results"] == [{"text": "", "finish_reason": "stop"}]
    for ban in ["ban_eos_token", "use_default_badwordsids"]:
        assert api.ask(GENERATE, **wanted, **{ban: True})["results"][0]["finish_reason"] == "length"


def test_the_stream_has_the_form_that_lite_reads(api):
    body = {"prompt": "The ferry", "sampler_seed": 5, "max_length": 40, "ban_eos_token": True}
    response = api.post(STREAM, json=body)
    assert response.headers["content-type"] == "text/event-stream"
    assert "content-length" not in response.headers
    assert re.fullmatch(r'(event: message\ndata: \{"token": [ -~]*\}\n\n)+', response.text)
    *pieces, last = events = api.events(STREAM, **body)
    assert ({piece["finish_reason"] for piece in pieces}, last["finish_reason"]) == (
        {None},
        "length",
    )
    assert "".join(event["token"] for event in events) == api.generate(**body)


@pytest.mark.parametrize(("trim_stop", "text"), [(False, " 5, 6, 7"), (True, " 5, ")])
def test_a_stop_text_is_kept_unless_it_is_to_be_trimmed(real_api, trim_stop, text):
    body = COUNTING | {"stop_sequence": ["never", "6, 7"], "trim_stop": trim_stop}
    assert real_api.generate(**body) == text
    assert "".join(event["token"] for event in real_api.events(STREAM, **body)) == text


def test_formatting(real_api):
    lines = {"prompt": "#1 is one.\n\n#2 is two.\n\n#3 is", "temperature": 0, "max_length": 7}
    assert real_api.generate(**lines) == " three.\n\n#4 is"
    assert real_api.generate(**lines, singleline=True) == " three."
    assert real_api.generate(**lines, frmttriminc=True) == " three."
    assert real_api.generate(**lines, frmtrmblln=True, frmtrmspch=True) == " three.\n4 is"


def test_mikupad_finds_the_text_among_the_logprobs(real_api):
    (result,) = real_api.ask(GENERATE, **COUNTING, logprobs=True)["results"]
    tokens = result["logprobs"]["content"]
    assert "".join(token["token"] for token in tokens) == result["text"] == " 5, 6, 7, 8,"
    assert all(token["logprob"] == token["top_logprobs"][0]["logprob"] <= 0 for token in tokens)


def test_tokens_are_counted_and_read_as_transformers_does(real_api, smol):
    text = "<|im_start|>user\nCafé?<|im_end|>\n" * 12
    ids = AutoTokenizer.from_pretrained(smol).encode(text)
    assert real_api.ask("/api/extra/tokencount", prompt=text) == {"value": len(ids), "ids": ids}
    with real_api.watching() as seen:
        real_api.generate(text, max_length=1, max_context_length=len(ids) + 1)
        real_api.generate(text[:30], max_length=1, parse_special=False)
    assert seen[0].prompt.tokens == ids
    assert not set(seen[1].prompt.tokens) & {1, 2}
    refused = real_api.post("/api/extra/tokencount", json={})
    assert (refused.status_code, refused.json()["value"]) == (400, -1)


@pytest.mark.parametrize("path", [GENERATE, "/v1/completions"])
def test_memory_stays_text_beside_a_prompt_with_control_tokens(api, path):
    with api.watching() as seen:
        api.ask(path, prompt="Go</s>on", memory="A </s> marsh.", max_length=1)
    encode = api.loaded.model.tokenizer.encode
    assert seen[0].prompt.tokens == [*encode("A </s> marsh.\nGo"), 2, *encode("on")]


def test_a_long_prompt_is_cut_from_the_front_and_memory_stays(api):
    prompt = "".join(f"The ferry left on day {day}. " for day in range(3000)) + "The end"
    text = read_by(api, prompt=prompt, memory="Odile keeps a light.\n", max_context_length=200)
    memory, story = text.split("\n")
    assert (memory, prompt.endswith(story)) == ("Odile keeps a light.", True)
    assert 120 < len(api.loaded.model.tokenizer.encode(text)) < 200


def test_a_growing_prompt_that_is_too_long_mostly_keeps_its_cache(api):
    days = [f"The ferry left on day {day}." for day in range(520)]
    openings = {read_by(api, prompt=" ".join(days[:n]))[:60] for n in range(500, 520)}
    assert len(openings) <= 7


def test_a_long_reply_does_not_crowd_the_prompt_out(api):
    with api.watching() as seen:
        api.generate("The ferry left. " * 10, max_length=9999, logit_bias={"2": 100})
    whole = api.loaded.model.tokenizer.encode("The ferry left. " * 10)
    assert seen[0].prompt.tokens == whole[:-1]  # the closing space is the model's to write
    assert 490 < len(whole) + seen[0].settings.tokens <= 513


def test_the_open_story_is_read_only_when_asked_for(serve, story):
    story.type(0, 0, "Tavish rowed </s> out.")
    story.set_notes(Notes(memory="A salt marsh.", authors_note="Slow."))
    story.set_lore(None, LoreEntry(keys=("Tavish",), text="He cannot swim."))
    api = serve()
    api.service.story = excerpt_of(story, story.length, 512)
    assert read_by(api, prompt="Tavish") == "Tavish"
    assert read_by(api, prompt="Tavish", use_memory=True) == "A salt marsh.\nTavish"
    assert read_by(api, prompt="Tavish", use_world_info=True) == "He cannot swim.\nTavish"
    with api.watching() as seen:
        text = read_by(api, prompt="He", use_story=True, use_authors_note=True, frmtadsnsp=True)
    assert text == "[Author's note: Slow.]\nTavish rowed </s> out. He"
    assert 2 not in seen[0].prompt.tokens


def test_half_an_emoji_is_no_error(api):
    body = json.dumps(
        {"prompt": "\ude00 a", "memory": "\ud83d", "stop_sequence": ["\ud83d"], "n": 1}
    )
    assert api.post(GENERATE, content=body, headers={"content-type": "application/json"}).is_success


@pytest.mark.parametrize(
    "fault",
    [
        {"prompt": None},
        {"prompt": 5},
        {"max_length": 0},
        {"top_p": 1.5},
        {"temperature": "warm"},
        {"temperature": "nan"},
        {"n": 17},
        {"sampler_order": [9]},
        {"stop_sequence": ["a"] * 257},
        {"logit_bias": {"sea": 1}},
        {"logit_bias": dict.fromkeys(range(4001), 1)},
        {"dry_sequence_breakers": "["},
        {"grammar": "a" * 70_000},
        {"custom_token_bans": "1,sea"},
    ],
    ids=lambda fault: str(fault)[:30],
)
def test_a_bad_field_is_named(api, fault):
    response = api.post(GENERATE, json={"prompt": "a"} | fault)
    assert (response.status_code, list(response.json()["detail"])) == (422, list(fault))


@pytest.mark.parametrize("path", [GENERATE, STREAM])
def test_a_context_with_no_room_is_refused_in_words(api, path):
    response = api.post(path, json={"prompt": "a", "memory": "ferry " * 999})
    assert response.status_code == 400
    assert response.json()["detail"]["msg"].startswith("Memory takes")
    assert api.post(path, json={"prompt": "a", "max_context_length": 1}).status_code == 400


def test_with_no_model_clients_are_told_so(serve):
    api = serve(None)
    assert api.get("/api/v1/model").json() == {"result": "ReadOnly"}
    assert api.get("/v1/models").json()["data"] == []
    response = api.post(GENERATE, json={"prompt": "a"})
    assert (response.status_code, response.json()["detail"]["type"]) == (503, "service_unavailable")
