"""Two computers edit the same sentences, beats and notes, and a sync client copies either way."""

import os
import random
import shutil
from contextlib import closing, suppress

import pytest

from taleloom.app.saving import keys
from taleloom.app.saving.comparing import version_in_file
from taleloom.app.saving.keys import BEAT
from taleloom.app.saving.working_copy import ReplacedError
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.notes.noting import change_lore, change_notes, change_research, research_of
from taleloom.app.story.story import Story

WORDS = ["not ", "no", "nothing ", "The boat would not start. ", "o", "love "]  # within each other
LONG = "The tide tables for the north shore. " * 20


def state_of(story):
    """All that the writer sees, but for the beat."""
    lore = tuple(entry.text for entry in story.lore.values())
    return story.text, story.notes.memory, tuple(research_of(story).values()), lore


def with_word(text, chance):
    at = chance.choice([0, min(8, len(text)), len(text)])
    return text[:at] + chance.choice(WORDS) + text[at:]


def edit(story, chance):
    kind = chance.choice(["type", "type", "cut", "memory", "research", "lore"])
    if kind == "type":
        at = chance.choice([8, story.length])
        story.type(at, at, chance.choice(WORDS))
    elif kind == "cut" and story.length > 10:
        story.type(8, 9, "")
    elif kind == "memory":
        memory = with_word(story.notes.memory, chance)
        change_notes(story, story.notes.with_field("memory", memory))
    elif kind == "research":
        change_research(story, 1, with_word(research_of(story)[1], chance))
    elif kind == "lore":
        change_lore(story, 1, LoreEntry(text=with_word(story.lore[1].text, chance)))


class Computer:
    def __init__(self, folder, monkeypatch):
        self.home, self.path = folder / "home", folder / "synced/salt.tale"
        self.path.parent.mkdir(parents=True)
        self._monkeypatch = monkeypatch

    def use(self):
        self._monkeypatch.setenv("TALELOOM_HOME", str(self.home))

    def receive(self, other):
        shutil.copyfile(other.path, incoming := self.path.with_name("incoming"))
        incoming.replace(self.path)

    def work(self, other, chance, beat):
        """One sitting, in a process of its own. Gives what the writer last saw."""
        reader, writer = os.pipe()
        if not (child := os.fork()):
            try:
                self._sit(other, chance, beat, writer)
            finally:
                os._exit(0)
        os.close(writer)
        with os.fdopen(reader) as report:
            seen = report.read()
        os.waitpid(child, 0)
        assert seen
        return seen

    def _sit(self, other, chance, beat, pipe):
        story = Story(self.path)
        story.store(BEAT, story.stored(BEAT) + beat)
        for _ in range(chance.randint(1, 5)):
            trouble = chance.random()
            if trouble < 0.2:
                self.receive(other)
            elif trouble < 0.4:
                shutil.rmtree(self.home / "working")
            if chance.random() < 0.5:
                story.history.seal()
            story.type(story.length, story.length, chance.choice(WORDS))
            edit(story, chance)
            if chance.random() < 0.3:
                with suppress(ReplacedError):
                    story.sync()
        if chance.random() < 0.5:
            story.close()
        os.write(pipe, repr(state_of(story)).encode())


def everything_kept(folder):
    """Each state that can be reached by undoing, and each beat, in the stories of a folder."""
    Story(folder / "salt.tale").close()
    states, beats = set(), ""
    for path in folder.glob("*.tale"):
        story = Story(path)
        beats += story.stored(BEAT)
        for step in list(story.history.steps):
            story.go_to(step)
            states.add(repr(state_of(story)))
        story.discard()
    return states, beats


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.full) for seed in range(6, 100))]
)
def test_what_either_writer_last_saw_is_always_kept(tmp_path, monkeypatch, seed):
    chance = random.Random(seed)
    desk, laptop = (Computer(tmp_path / name, monkeypatch) for name in ["desk", "laptop"])
    desk.use()
    with closing(Story(desk.path)) as story:
        story.type(0, 0, "She did love him.")
        change_research(story, None, LONG)
        change_lore(story, None, LoreEntry(text=LONG))
    laptop.receive(desk)
    for turn, (one, other) in enumerate([(desk, laptop), (laptop, desk)] * 4):
        one.use()
        if chance.random() < 0.5:
            one.receive(other)
        beat = f"Beat {turn}."
        seen = one.work(other, random.Random(chance.random()), beat)
        states, beats = everything_kept(one.path.parent)
        assert seen in states
        assert beat in beats


@pytest.mark.parametrize(
    ("key", "mine", "theirs"),
    [
        (keys.DETAILS, {"description": "Mine."}, {"description": "Theirs."}),
        (keys.exchange_key(1), {"message": "Mine?"}, {"message": "Theirs?"}),
        (keys.UNADDED_CARDS, "Mine: a card.", "Theirs: a card."),
    ],
)
def test_words_without_a_step_are_held_only_by_a_later_version(tmp_path, key, mine, theirs):
    def version(name, value, source):
        path = tmp_path / f"{name}.tale"
        if source:
            shutil.copy(tmp_path / f"{source}.tale", path)
        with closing(Story(path)) as story:
            story.store(key, value)
        return version_in_file(path)

    version("first", key.default, source=None)
    own = version("own", mine, source="first")
    assert not version("other", theirs, source="first").holds_all_of(own)
    assert version("later", theirs, source="own").holds_all_of(own)
