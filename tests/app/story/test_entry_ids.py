"""Each part, chapter and scene keeps an id of its own. The words of an entry tell which it is."""

import re
from contextlib import closing
from random import Random

import pytest

from taleloom.app.story.content import passages
from taleloom.app.story.editing import formatting, rearranging
from taleloom.app.story.outline.cards import Card
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.story import Story
from taleloom.app.writing.passage.alternatives import Alternatives
from taleloom.app.writing.passage.tasks import Task

BOOK = "## C1\n\nS2 a.\n\n* * *\n\nS3 b.\n\n## C4\n\nS5 c.\n\n* * *\n\nS6 d.\n\n## C7\n\nS8 e.\n\n"


def ids(entries):
    return [entry.id for entry in all_of(entries)]


def named_ids(story):
    """Gives the id of each chapter and scene under its name, such as C1 or S2."""
    named = {}
    for entry in all_of(story.entries()):
        name = re.match(r"[CS]\d+", entry.title or entry.first_words)
        if name:
            assert name[0] not in named
            named[name[0]] = entry.id
    return named


def type_keys(story, at, text):
    for index, key in enumerate(text):
        story.type(at + index, at + index, key)


class Writer:
    """Edits a book at random. Whatever is new gets a new name."""

    def __init__(self, story, seed):
        self.story = story
        self.random = Random(seed)
        self.count = 10

    def name(self, letter):
        self.count += 1
        return f"{letter}{self.count}"

    def chapter(self):
        return self.random.choice([entry for entry in self.story.entries() if entry.is_headed])

    def scene(self):
        return self.random.choice([e for e in all_of(self.story.entries()) if e.role == "scene"])

    def end_of_words(self, scene):
        return scene.start + len(self.story.text[scene.start : scene.end].rstrip())

    def type_in_scene(self):
        type_keys(self.story, self.end_of_words(self.scene()), " so.")

    def type_in_heading(self):
        chapter = self.chapter()
        type_keys(self.story, chapter.start + len(chapter.line.rstrip()), " x")

    def type_a_scene(self):
        type_keys(self.story, self.end_of_words(self.scene()), f"\n\n* * *\n\n{self.name('S')}.")

    def generate_a_chapter(self):
        at = self.end_of_words(self.scene())
        alternatives = Alternatives(self.story, Task("write", at, at), 1)
        for piece in ["\n\n##", f" {self.name('C')}", "\n\n", f"{self.name('S')}."]:
            alternatives.receive(0, piece, [])
        alternatives.close()

    def retitle(self):
        chapter = self.chapter()
        rearranging.retitle(self.story, chapter, chapter.title + " y")

    def set_card(self):
        rearranging.set_card(self.story, self.scene(), Card(self.name("Card ")))

    def split(self):
        at = self.end_of_words(self.scene())
        self.story.type(at, at, f" {self.name('S')}.")
        rearranging.split(self.story, "scene", at + 1)

    def move_scene(self):
        rearranging.move(self.story, self.scene(), self.scene().start)

    def move_chapter(self):
        rearranging.move(self.story, self.chapter(), self.chapter().end)

    def delete_scene(self):
        if len(ids(self.story.entries())) - len(self.story.entries()) > 3:
            rearranging.delete(self.story, self.scene())

    def cut_and_paste(self):
        chapter = self.chapter()
        text = self.story.passages.styled(chapter.start, chapter.end)
        self.story.type(chapter.start, chapter.end, "")
        at = self.chapter().start
        self.story.type(at, at, text)

    ACTIONS = (
        type_in_scene, type_in_heading, type_a_scene, generate_a_chapter, retitle, set_card, split,
        move_scene, move_chapter, delete_scene, cut_and_paste,
    )  # fmt: skip


@pytest.mark.parametrize("seed", range(12))
def test_ids_stay_through_random_edits_and_all_of_the_history(story, monkeypatch, seed):
    monkeypatch.setattr(passages, "LONGEST", 60)
    story.type(0, 0, "S0 first.\n\n" * (seed % 2) + BOOK)
    writer = Writer(story, seed)
    known = named_ids(story)
    at_step = {}
    for _ in range(25):
        story.history.seal()
        action = writer.random.choice(Writer.ACTIONS)
        action(writer)
        for name, id_ in named_ids(story).items():
            assert known.setdefault(name, id_) == id_, (name, action)
        assert len(set(known.values())) == len(known)
        now = ids(story.entries())
        assert all(now)
        assert len(set(now)) == len(now)
        at_step[story.history.current] = now
        if writer.random.random() < 0.2:
            story.go_to(writer.random.choice(list(at_step)))
            assert ids(story.entries()) == at_step[story.history.current]
    story.close()
    with closing(Story(story.path)) as again:
        for step, expected in writer.random.sample(sorted(at_step.items()), len(at_step)):
            assert ids(again.state_at(step)[1]) == expected
            again.go_to(step)
            assert ids(again.entries()) == expected


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_pasted_copy_gets_new_ids_and_redo_brings_them_back(story, place):
    story.type(0, 0, BOOK)
    before = ids(story.entries())
    chapter = story.entries()[1]
    at = story.entries()[place].start
    story.type(at, at, story.passages.styled(chapter.start, chapter.end))
    pasted = story.entries()
    assert ids(pasted[:place] + pasted[place + 1 :]) == before
    assert len(set(ids(pasted))) == len(before) + 3
    story.undo()
    assert ids(story.entries()) == before
    story.redo()
    assert ids(story.entries()) == ids(pasted)


def test_an_id_outlasts_retyping_a_heading_and_changing_its_rank(story):
    story.type(0, 0, "Chapter 1\n\nRain.\n\n* * *\n\nHail.")
    before = ids(story.entries())
    story.type(0, 9, "")
    type_keys(story, 0, "Chapter Two")
    assert ids(story.entries()) == before
    formatting.set_look(story, 0, 0, "part")
    assert ids(story.entries()) == before
    at = story.text.index("*")
    formatting.set_look(story, at, at, "chapter")
    assert [entry.role for entry in all_of(story.entries())][2] == "chapter"
    assert ids(story.entries())[:3] == before


@pytest.mark.parametrize("is_typed", [False, True])
def test_the_opening_keeps_its_ids_when_it_gets_a_heading(story, is_typed):
    story.type(0, 0, "Rain.")
    before = ids(story.entries())
    story.history.seal()
    if is_typed:
        story.type(0, 0, "\n\n")
        type_keys(story, 0, "Chapter 1")
    else:
        rearranging.retitle(story, story.entries()[0], "Fog")
    assert story.entries()[0].is_headed
    assert ids(story.entries()) == before
    story.type(0, 0, "For Odile.\n\n")
    after = ids(story.entries())
    assert after[2:] == before
    assert len(set(after)) == 4
    last = story.history.current
    story.go_to(1)
    assert ids(story.entries()) == before
    story.go_to(last)
    assert ids(story.entries()) == after


def test_the_id_of_a_deleted_entry_is_not_given_again(story):
    story.type(0, 0, "## Fog\n\nRain.")
    gone = story.entries()[0].children[0]
    rearranging.delete(story, gone)
    story.type(story.length, story.length, "\n\nHail.")
    assert story.entries()[0].children[0].id not in ("", gone.id)


def test_a_keystroke_does_not_read_the_outline(story, monkeypatch):
    story.type(0, 0, BOOK)
    monkeypatch.delattr(type(story.outline), "entries")
    type_keys(story, BOOK.index("a."), "x")
    type_keys(story, BOOK.index("1"), "y")
    assert story.text.startswith("## Cy1\n\nS2 xa.")
