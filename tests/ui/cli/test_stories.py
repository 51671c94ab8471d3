"""The studio's work, from the command line."""

import pytest


@pytest.fixture
def tale(cli, home, tmp_path, llama):
    cli.json(
        "write",
        "Odile barred the door.",
        "--story",
        tmp_path / "a.tale",
        "--model",
        llama,
        "--tokens",
        0,
    )
    return tmp_path / "a.tale"


def test_context_is_what_write_sends(cli, tale):
    assert (
        cli.json("notes", tale, "--memory", "Tavish cannot swim.")["memory"]
        == "Tavish cannot swim."
    )
    cli.json("lore", tale, "--keys", "keeper, odile", "--text", "She keeps the light.")
    cli.json("lore", tale, "--keys", "bell", "--text", "It is cracked.")
    context = cli.json("context", tale)
    assert context["text"] == "Tavish cannot swim.\nShe keeps the light.\nOdile barred the door."
    assert [sorted(part) for part in context["parts"]] == [["kind", "reason", "text", "tokens"]] * 3
    assert cli.run("context", tale)[1] == context["text"] + "\n"
    assert cli.json("write", "--story", tale)["prompt_tokens"] == context["tokens"]


def test_changing_and_deleting_lore(cli, tale):
    for _ in range(2):
        cli.json("lore", tale, "--text", "Lore.", "--constant")
    (entry,) = cli.json("lore", tale, "--entry", 2, "--no-constant", "--delete", 1)["lore"]
    assert (entry["id"], entry["text"], entry["constant"]) == (2, "Lore.", False)
    assert "no lore entry 1" in cli.refusal("lore", tale, "--delete", 1)


def test_retries_and_alternatives_can_be_returned_to(cli, tale):
    assert "nothing to retry" in cli.refusal("write", "--story", tale, "--retry")
    passages = cli.json("write", "--story", tale, "--count", 2, "--single-line")["passages"]
    assert "no room" in cli.refusal("write", "--story", tale, "--retry", "--tokens", 600)
    assert cli.json("history", tale)["text"].endswith(passages[0]["text"])
    passages += cli.json("write", "--story", tale, "--retry", "--single-line")["passages"]
    texts = {cli.json("history", tale, "--go", step)["text"] for step in [2, 3, 4]}
    assert texts == {f"Odile barred the door.{passage['text']}" for passage in passages}
    assert "no step 9" in cli.refusal("history", tale, "--go", 9)


def test_revising_with_a_real_model(cli, tale, smol):
    cli.json(
        "write",
        " Rain fell on the quay. She slept.",
        "--story",
        tale,
        "--tokens",
        0,
        "--model",
        smol,
    )
    (passage,) = cli.json(
        "revise", tale, "expand", "--from", "Rain", "--to", "quay.", "--temperature", 0
    )["passages"]
    assert any(word in passage["text"].lower() for word in ["rain", "quay"])
    assert (
        cli.json("history", tale)["text"] == f"Odile barred the door. {passage['text']} She slept."
    )
    assert cli.json("revise", tale, "summarise", "--from", "Odile barred", "--to", "slept.")[
        "memory"
    ]
    assert "occurs 0 times" in cli.refusal("revise", tale, "shorten", "--from", "Tavish")


def test_writing_in_the_middle(cli, tale):
    (passage,) = cli.json("write", "--story", tale, "--after", "barred", "--single-line")[
        "passages"
    ]
    assert cli.json("history", tale)["text"] == f"Odile barred{passage['text']} the door."


def test_the_library_and_the_outline(cli, tale):
    cli.json("history", tale)  # any command that may change a story first backs it up
    (copy,) = cli.json("library", tale, "--duplicate")["stories"]
    (renamed,) = cli.json("library", copy["path"], "--rename", "Ember")["stories"]
    tale.write_bytes(b"ruin")
    assert "no backup 2; it has 1." in cli.refusal("library", tale, "--restore", 2)
    (restored,) = cli.json("library", tale, "--restore", 1)["stories"]
    assert [cli.json("outline", story["path"])["words"] for story in [renamed, restored]] == [4, 4]
    assert cli.run("outline", restored["path"])[1].split()[:2] == ["4", "Opening"]


def test_presets(cli, tale):
    assert "Greedy" in cli.json("preset", "--save", "Greedy", "--temperature", 0)["presets"]
    assert cli.json("write", "a", "--preset", "greedy") == cli.json(
        "write", "a", "--temperature", 0
    )
    assert "Choose from: Balanced" in cli.refusal("write", "--preset", "Wild")
    assert "PHRASE=SCORE" in cli.refusal("write", "--bias", "tower")
    assert "sampler order" in cli.refusal("write", "--sampler-order", "mirostat")
