"""A story as plain text, or as the reply in a chat template."""

import json

import pytest
import tokenizers
import transformers

from taleloom.app.generation.bans import banned_ids
from taleloom.app.language.prompts import CONTINUE, FICTION
from tests.support import families
from tests.support.scripted import request
from tests.support.tiny import open_model

TEXT = "The ferry turned toward the <turn|> tower"
TURNS = (
    "{{ bos_token }}"
    "{% for m in messages %}<|turn>{{ m.role }}\n{{ m.content }}<turn|>\n{% endfor %}"
    "<|turn>model\n{% if not enable_thinking %}<|channel>thought\n<channel|>{% endif %}"
)


@pytest.fixture
def gemma(tmp_path):
    """With Gemma 4's tokens for turns and thoughts, and no template yet."""
    folder = families.make(tmp_path / "gemma", "gemma4").folder
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.add_special_tokens(["<|turn>", "<turn|>"])
    tokenizer.add_tokens(["<|channel>", "<channel|>"])
    tokenizer.save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture
def tale(story):
    story.type(0, 0, TEXT)
    story.close()
    return story.path


def test_only_gemma_4s_instruct_models_are_framed_unasked(cli, tale, gemma, smol):
    assert cli.json("context", tale, "--model", gemma)["text"] == FICTION + TEXT
    assert cli.json("context", tale, "--model", smol)["text"] == FICTION + TEXT
    (gemma / "chat_template.jinja").write_text(TURNS)
    framed = cli.json("context", tale, "--model", gemma)
    opening = f"<s><|turn>user\n{CONTINUE}<turn|>\n<|turn>model\n<|channel>thought\n<channel|>"
    assert framed["text"] == opening + TEXT
    assert [part["kind"] for part in framed["parts"]] == ["framing", "story"]
    plain = cli.json("context", tale, "--model", gemma, "--framing", "plain")
    assert plain["text"] == TEXT

    def read(*flags):
        return cli.json("write", TEXT, "--model", gemma, "--tokens", 2, *flags)["prompt_tokens"]

    assert read() == read("--raw", "--framing", "chat") == framed["tokens"]
    assert read("--raw") == read("--framing", "plain") == plain["tokens"]


def test_chat_framing_is_transformers_unfinished_reply(cli, tale, smol):
    messages = [{"role": "user", "content": CONTINUE}, {"role": "assistant", "content": TEXT}]
    tokenizer = transformers.AutoTokenizer.from_pretrained(smol)
    right = tokenizer.apply_chat_template(messages, continue_final_message=True, tokenize=False)
    framed = cli.json("context", tale, "--model", smol, "--framing", "chat")
    assert (framed["text"], framed["tokens"]) == (right, len(tokenizer.encode(right)))


def test_the_frame_counts_against_the_context(cli, home, smol):
    flags = ["--model", smol, "--framing", "chat", "--tokens", 4, "--ending", "cut"]
    written = cli.json("write", "Rain fell. " * 100, *flags, "--context-limit", 100)
    assert 70 < written["prompt_tokens"] <= 96
    assert "no room" in cli.refusal("write", "Rain", *flags, "--context-limit", 30)


def test_a_model_without_a_template_says_so(cli, home, llama):
    assert "no chat template" in cli.refusal("write", "Once", "--model", llama, "--framing", "chat")


def test_thoughts_and_suppressed_tokens_are_never_written(gemma):
    (gemma / "generation_config.json").write_text(json.dumps({"suppress_tokens": [77]}))
    model = open_model(gemma)
    thought = {*model.tokenizer.encode("<|channel><channel|>")}
    assert len(thought) == 2
    assert thought | {77} <= {*banned_ids(model, request())}
    assert 77 in banned_ids(model, request(use_default_badwordids=False))
