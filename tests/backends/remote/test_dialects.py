"""Each kind of server is recognised, and is sent what it understands."""

import threading
from contextlib import closing

import pytest

from taleloom.app.generation.stoppers import StopButton
from taleloom.app.models import library
from taleloom.app.models.loading import open_model
from taleloom.app.settings.groups import LoadSettings
from taleloom.backends.remote import connection
from taleloom.backends.remote.address import KEY_VARIABLE, Address
from taleloom.backends.remote.nearby import PORTS_VARIABLE
from taleloom.ui.http.server import Server
from taleloom.ui.http.settings import Serving
from tests.support import dialects
from tests.support.servers import connect, free_port, request, write
from tests.support.waiting import PATIENCE

TITLES = {
    "old_koboldcpp": "KoboldCpp", "koboldcpp": "KoboldCpp", "tabby": "TabbyAPI",
    "lm_studio": "LM Studio", "openrouter": "OpenRouter", "sglang": "an OpenAI-style server",
    "generic": "an OpenAI-style server",
}  # fmt: skip
STORY = "The ferry turned toward the old tower.\n\n“Café?” said </s> 🕯"


@pytest.fixture(params=TITLES)
def fake(request, tokenizers):
    with getattr(dialects, request.param)(tokenizers["sentencepiece"]) as fake:
        fake.kind, fake.name = (
            request.param,
            f"{fake.address}#tale" if "router" in request.param else fake.address,
        )
        fake.text = "left before the dawn and came back at night to the old tower. " * 9
        yield fake


def test_it_is_recognised_and_reads_the_story_as_written(fake):
    loaded = connect(fake.name)
    assert (loaded.server.title, loaded.model.context_limit) == (TITLES[fake.kind], 2048)
    assert loaded.server.model.endswith("tale")
    assert loaded.server.shares_tokenizer == (fake.kind in ("koboldcpp", "tabby"))
    assert ("bias" in loaded.ignored_settings) != loaded.server.shares_tokenizer
    (passage,) = write(loaded, request(loaded, STORY, tokens=40, stop=(" night",)))
    assert passage.text == " left before the dawn and came back at"
    assert fake.prompts[0] == STORY.replace("</s>", "<\u2060/s>")


@pytest.mark.parametrize("name", ["<|turn>", "<turn|>"])
def test_an_unknown_control_tokens_name_reaches_the_server_as_text(fake, name):
    loaded = connect(fake.name)
    write(loaded, request(loaded, f"Odile wrote {name} on the wall", tokens=2))
    assert fake.prompts[0] == f"Odile wrote <\u2060{name[1:]} on the wall"


def test_a_server_that_insists_on_a_banned_phrase_never_gets_it_on_the_page(fake):
    loaded = connect(fake.name)
    (passage,) = write(loaded, request(loaded, ban=("the dawn",)))
    assert (passage.text, passage.finish) == (" left before", "banned")


def test_beats_recall_and_revision(fake, cli, story):
    filler = "".join(f"The rain fell on day {n} of the voyage.\n\n" for n in range(300))
    story.type(0, 0, f"The dog was called Barnacle.\n\n{filler}She called the dog by name")
    story.close()
    model = ["--model", fake.name]
    beat = ["--beat", "The dog barks.", "--tokens", 5]
    assert cli.json("write", "--story", story.path, *model, *beat)["passages"][0]["text"]
    sent = str(fake.prompts[0])
    assert all(words in sent for words in ["Barnacle", "The dog barks.", "dog by name"])
    assert "day 100 " not in sent
    fake.prompts.clear()
    span = ["--from", "She called", "--to", "by name"]
    revised = cli.json(
        "revise", story.path, "custom", "--instruction", "Make it sad.", *span, *model
    )
    assert revised["passages"][0]["text"].startswith("left before the dawn")
    asked = fake.prompts[0]
    if fake.kind in ("koboldcpp", "tabby"):
        assert "</s>user: " in asked
    elif fake.kind == "old_koboldcpp":
        assert "### Response:\n" in asked
    else:
        assert asked[-1]["role"] == ("assistant" if fake.kind == "openrouter" else "user")
    assert "Make it sad." in str(asked)


def test_tabby_is_credited_with_no_setting_that_it_ignores(tokenizers):
    with dialects.tabby(tokenizers["byte-level"]) as fake:
        loaded = connect(fake.address)
        assert write(loaded, request(loaded, temperature=50, tokens=3))[0].text
    assert {
        "dry_multiplier",
        "top_a",
        "tail_free",
        "typical",
        "seed",
    } <= loaded.ignored_settings.keys()
    assert not {"min_p", "xtc_probability", "repetition_range"} & loaded.ignored_settings.keys()


def test_openrouters_settings_are_those_of_the_model(tokenizers):
    supported = ["max_tokens", "temperature", "top_k"]
    with dialects.openrouter(tokenizers["byte-level"], supported_parameters=supported) as fake:
        loaded = connect(f"{fake.address}#tale")
        assert write(loaded, request(loaded, tokens=3))[0].text
    assert {"min_p", "top_a", "top_p", "presence_penalty", "seed"} <= loaded.ignored_settings.keys()
    assert not {"temperature", "top_k"} & loaded.ignored_settings.keys()


@pytest.mark.parametrize(
    ("version", "family", "has_penalties"),
    [("0.24.0", "gemma3", False), ("0.24.0", "llama", True), ("0.30.0", "gemma3", True)],
)
def test_ollamas_penalties_depend_on_its_engine(tokenizers, version, family, has_penalties):
    with dialects.ollama(tokenizers["byte-level"], version, family) as fake:
        loaded = connect(fake.address)
        assert write(loaded, request(loaded))[0].text == " left"
    assert ("repetition_penalty" not in loaded.ignored_settings) == has_penalties
    assert "min_p" not in loaded.ignored_settings


def test_koboldcpp_is_told_to_stop(tokenizers):
    button, aborted = StopButton(), threading.Event()
    with dialects.koboldcpp(tokenizers["byte-level"]) as fake:
        fake.routes["/api/extra/generate/stream"] = lambda _: (
            button.press() or (aborted.wait(PATIENCE) and [])
        )
        fake.routes["/api/extra/abort"] = lambda _: aborted.set() or {}
        loaded = connect(fake.address)
        assert write(loaded, request(loaded, stoppers=[button]))[0].finish == "stopped"
        assert aborted.wait(PATIENCE)
    (asked,), (abort,) = fake.sent("/api/extra/generate/stream"), fake.sent("/api/extra/abort")
    assert abort == {"genkey": asked["genkey"]}


def test_a_fork_of_llama_cpp_is_not_taken_for_vllm(cli, tokenizers):
    with dialects.generic(tokenizers["byte-level"], owned_by="llamacpp", max_model_len=9) as fake:
        fake.routes["/props?model=tale"] = {"default_generation_settings": {"n_ctx": 512}}
        assert "llama.cpp's server" in cli.json("inspect", f"{fake.address}/api")["reason"]


def test_no_paid_model_is_chosen_unasked(cli, tokenizers):
    assert Address.parse("https://openrouter.ai#a/b") == Address.parse(
        "https://openrouter.ai/api/v1#a/b"
    )
    with dialects.openrouter(tokenizers["byte-level"]) as fake:
        assert f"{fake.address}#tale" in cli.refusal("inspect", fake.address)


@pytest.mark.parametrize("command", ["write", "context"])
def test_the_writer_is_told_once_where_a_story_goes(cli, vllm, story, monkeypatch, command):
    story.close()
    asked = [command, *["--story"] * (command == "write"), story.path, "--model", vllm.address]
    assert "not on your computer" not in cli.run(*asked)[2]
    monkeypatch.setattr(connection, "LOOPBACK", set())
    monkeypatch.setenv("NO_PROXY", "*")
    assert f"will be sent to {vllm.address}. " in cli.run(*asked)[2]
    assert "not on your computer" not in cli.run(*asked)[2]


def test_servers_on_this_computer_are_found_and_get_no_key(tokenizers, monkeypatch):
    folder = tokenizers["byte-level"]
    with dialects.lm_studio(folder) as fake, dialects.generic(folder) as locked:
        locked.key = "salt"
        monkeypatch.setenv(KEY_VARIABLE, "salt")
        monkeypatch.setenv(
            PORTS_VARIABLE, f"{free_port()}, {locked.server_port} {fake.server_port}"
        )
        assert [*library.served_here()] == []  # this process's own
        monkeypatch.setattr("psutil.Process.net_connections", lambda *_: [])
        found = [(entry.name, entry.title, entry.runs_on) for entry in library.served_here()]
    assert found == [(f"{fake.address}#{name}", name, "LM Studio") for name in ["tale", "idle"]]


def test_another_taleloom_writes_what_its_model_does(smol, cli):
    local = open_model(str(smol), LoadSettings(threads=1, context_limit=512))
    with closing(Server(Serving(port=0), lambda: local)) as server:
        server.start()
        remote = connect(server.url)
        chat = [("user", "Say “yes”.")]
        assert remote.model.tokenizer.chat_prompt(chat) == local.model.tokenizer.chat_prompt(chat)
        settings = {"tokens": 12, "temperature": 0, "ban": ("Paris",), "keep_spelling": False}
        here, there = (
            write(each, request(each, "The capital of France is", **settings))[0]
            for each in [local, remote]
        )
    assert (there.text, there.tokens) == (here.text, here.tokens)
