"""Comments, research and left-out text reach no model and no reader unless they are asked for."""

import shutil
import subprocess
import zipfile
from contextlib import closing
from itertools import count
from random import Random
from types import SimpleNamespace

import httpx2
import pytest
import typer

from taleloom.app import api
from taleloom.app.context.excerpt import excerpt_of
from taleloom.app.formats.exporting import FORMATS
from taleloom.app.story.editing.rearranging import set_card
from taleloom.app.story.files.picture_files import read_picture_file
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.story import Story
from taleloom.ui.cli import indexing, main, serve
from tests.support import seeing
from tests.support.planted import FEEDING_SCRIPT, Planted, Recorder, marks_in
from tests.support.servers import connect, free_port

SEEDS = [1, 2, *(pytest.param(seed, marks=pytest.mark.full) for seed in [0, *range(3, 16)])]
STORY = object()  # stands for a fresh copy of the book
BEAT = "Odile was a pilot, and lit the lantern"
# The window is tried in tests/ui/desktop/test_leaks.py. The others take only a local model, and
# tests/app/writing/test_voice.py checks which words a voice is learnt from. Those in
# tests/app/checking do the same for proofreading and for other words.
ELSEWHERE = {"window", "voice", "score", "check", "alternatives"}


@pytest.fixture
def server(llama):
    with Recorder(llama) as server:
        yield server


@pytest.fixture(params=SEEDS)
def book(request, home, tmp_path, server):
    book = Planted(tmp_path / "book.tale", request.param, server)
    book.random = Random(request.param)
    return book


def uses(book, script):
    """Yields each use of a command, with the scene that it points the model at, if any."""
    kept = book.random.choice(book.kept)
    cut = book.random.choice(book.cut)
    last = book.scenes[-1]
    short = ["--tokens", 8, "--context-limit", book.random.choice([512, 1024])]
    yield ["write", "She slept.", "--story", STORY, "--tokens", 8], None
    yield ["write", "--story", STORY, "--beat", BEAT, *short], None
    yield ["write", "She slept.", "--story", STORY, "--script", script, "--tokens", 8], None
    yield ["context", STORY, "--beat", BEAT, *short], None
    yield ["ask", STORY, "Where was Odile a pilot?", "--words-only"], None
    yield ["cast", STORY, "--lore"], None
    yield ["cast", STORY, "--lore", "--from", kept.first_words], None
    yield ["synopses", STORY], None
    yield ["pitch", STORY, "synopsis"], None
    yield ["chat", STORY, "Where was Odile a pilot?", "--words-only"], None
    yield ["chat", STORY, "Were you a pilot?", "--as", "Odile", "--words-only"], None
    yield ["propose", STORY, "cards"], None
    yield ["propose", STORY, "chapters", "--count", 2], None
    yield ["propose", STORY, "next"], None
    yield ["revise", STORY, "summarise"], None
    yield ["revise", STORY, "shorten"], None
    across = ["--from", book.scenes[0].first_words, "--to", last.last_words]
    yield ["revise", STORY, "summarise", *across], None
    yield ["cast", STORY, "--lore", *across], None
    yield ["serve", "--story", STORY], None
    for scene in [kept, cut]:
        after = ["--after", scene.first_words]
        yield ["write", "--story", STORY, *after, "--bridge", "--tokens", 8], scene
        yield ["write", "--story", STORY, *after, "--script", script, "--tokens", 8], scene
        yield ["propose", STORY, "next", *after], scene
        yield ["draft", STORY, "--entry", book.number_of(scene), "--words", 20], scene
        yield ["propose", STORY, "beats", "--entry", book.number_of(scene)], scene
        selection = ["--from", scene.first_words, "--to", scene.last_words]
        yield ["revise", STORY, "custom", "--instruction", "Colder", *selection], scene


def as_a_client(monkeypatch):
    """Has `serve` answer one client that asks for all of the story, and end. Gives its flags."""
    port = free_port()

    def ask_and_interrupt(_):
        body = {"prompt": "Odile was a", "max_length": 4, "use_story": True, "use_memory": True}
        url = f"http://127.0.0.1:{port}/api/v1/generate"
        httpx2.post(url, json=body, trust_env=False, timeout=60).raise_for_status()
        raise KeyboardInterrupt

    monkeypatch.setattr(serve, "time", SimpleNamespace(sleep=ask_and_interrupt))
    monkeypatch.setattr(serve.signal, "signal", lambda *_: None)
    return ["--port", port]


def test_no_command_sends_a_secret(book, server, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "bring_up_to_date", lambda *_: None)  # recall goes by words
    script = tmp_path / "feeding.lua"
    script.write_text(FEEDING_SCRIPT)
    copies = (tmp_path / f"{number}.tale" for number in count())
    for arguments, scene in uses(book, script):
        copy = shutil.copy(book.path, next(copies))
        given = [copy if each is STORY else each for each in arguments]
        if arguments[0] == "serve":
            given += as_a_client(monkeypatch)
        code, _, errors = cli.run(*given, "--model", server.address)
        sent = server.take_marks()
        asked_for = scene.own_marks if scene else set()
        assert sent & book.secrets <= asked_for, arguments
        has_nothing_to_go_on = "a synopsis first" in errors or "no text after" in errors
        if has_nothing_to_go_on or (arguments[0] == "synopses" and not code):
            continue
        assert code == 0, (arguments, errors)
        reads_only_synopses = arguments[0] == "pitch"
        assert reads_only_synopses or sent & (asked_for or book.printed), arguments


def test_every_command_that_takes_a_model_and_a_story_is_tried(home, tmp_path, server):
    commands = typer.main.get_command(main._app(main.COMMANDS)).commands
    wanted = set()
    for name, command in commands.items():
        words = {word for each in command.params for word in [*each.opts, each.metavar]}
        if "--model" in words and words & {"STORY", "--story"}:
            wanted.add(name)
    book = Planted(tmp_path / "book.tale", 0, server)
    book.random = Random(0)
    tried = {arguments[0] for arguments, _ in uses(book, "")}
    assert wanted - ELSEWHERE == tried | {"describe"}  # which has the next test


def test_describing_sends_nothing_and_no_left_out_picture_is_read(book, server, cli, tmp_path):
    picture = tmp_path / "map.png"
    picture.write_bytes(seeing.noise(8, 8))
    cli.run("describe", picture, "--story", book.path, "--model", server.address)
    assert not server.take_marks() & book.secrets
    with closing(Story(book.path)) as story:
        mark = story.add_picture(read_picture_file(picture))
        at = story.text.index(book.cut[0].first_words)
        story.type(at, at, mark)
        assert mark in excerpt_of(story, at + 1, 9000).pictures
        for scene in book.scenes[book.scenes.index(book.cut[0]) + 1 :]:
            assert not excerpt_of(story, story.text.index(scene.last_words), 9000).pictures


def test_python_sends_no_secret(book, server):
    with api.open_story(book.path) as story:
        api.write(connect(server.address), "She slept.", story, tokens=4)
    sent = server.take_marks()
    assert not sent & book.secrets
    assert sent & book.printed


def words_of(path):
    """Gives all that a file holds, as text."""
    if path.suffix == ".pdf":
        if not shutil.which("pdftotext"):
            pytest.skip("needs pdftotext")
        text = subprocess.check_output(["pdftotext", "-raw", path, "-"], text=True)
        return text + subprocess.check_output(["pdfinfo", path], text=True)
    if not zipfile.is_zipfile(path):
        return path.read_text()
    with zipfile.ZipFile(path) as archive:
        return " ".join(archive.read(name).decode(errors="replace") for name in archive.namelist())


def test_no_export_for_a_reader_holds_a_secret(book, cli, tmp_path):
    with closing(Story(book.path)) as story:  # an alternative that was not picked
        story.propose(story.history.current, "write", Edit(story.length, "", min(book.secrets)))
    ways = [(kind, []) for kind in FORMATS if kind not in ("json", "pdf")]
    ways += [("docx", ["--manuscript"]), ("odt", ["--chapters", "1-5"]), ("pdf", [])]
    for kind, flags in ways:
        output = tmp_path / f"out{FORMATS[kind][1]}"
        flags = [*flags, "--language", "en", "--format", kind, "--output", output]
        code, _, errors = cli.run("export", book.path, *flags)
        if "--chapters" in flags and code:
            assert "nothing to export" in errors
            continue
        assert code == 0, errors
        found = marks_in(words_of(output))
        assert not found & book.secrets, kind
        if "--chapters" not in flags:
            expected = book.kept[0].marks & book.printed if kind == "koboldai" else book.printed
            assert expected <= found, kind


def test_a_story_that_ends_in_cut_text_is_continued_at_the_end_of_the_book(story, cli, llama):
    story.type(0, 0, "# One\n\nOdile rowed.\n\n# Cuts\n\nShe drowned.")
    set_card(story, story.entries()[1], Card(left_out=True))
    story.close()
    flags = ["--story", story.path, "--model", llama, "--tokens", 4, "--single-line"]
    (passage,) = cli.json("write", "She slept.", *flags)["passages"]
    written = f"# One\n\nOdile rowed. She slept.{passage['text']}\n\n# Cuts\n\nShe drowned."
    assert cli.json("export", story.path)["text"] == written
    cli.json("outline", story.path, "--entry", 1, "--leave-out")
    assert "All of the story is left out" in cli.refusal("write", *flags)
