import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from taleloom.app.story.content import passages
from taleloom.app.story.content.comment_values import words_of
from taleloom.app.story.editing import formatting, rearranging
from taleloom.app.story.history import steps as history
from taleloom.app.story.notes import comments
from taleloom.app.story.outline.card_lines import ID_STYLES
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.deciding import accept, refuse
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.story.suggestions.proposing import Proposed, propose
from taleloom.app.text.styled import OF_SUGGESTIONS, spans_of, styled
from taleloom.app.writing.passage.alternatives import Alternatives
from taleloom.app.writing.passage.tasks import Task, take_back, write_at

texts = st.lists(
    st.sampled_from(["a", "tale ", "\n", "🕯", "e\u0301", "👩‍👩‍👧", "霧", "\0", "\u2028"]),
    max_size=9,
).map("".join)
words = texts.filter(bool)
numbers = st.integers(0, 10**4)


def letters_of(text):
    """Each letter with all that is anchored to it, but for ids, which have tests of their own."""
    spans = [
        span._replace(value=words_of(span.value)) if span.style == "comment" else span
        for span in spans_of(text)
        if span.style not in ID_STYLES
    ]
    return [
        (letter, frozenset(span[2:] for span in spans if span.start <= at < span.end))
        for at, letter in enumerate(text)
    ]


def comments_on(letters):
    return {value for _, on in letters for style, value in on if style == "comment"}


def without_anchors(letters):
    moving = ("comment", *OF_SUGGESTIONS)
    return [(letter, {each for each in on if each[0] not in moving}) for letter, on in letters]


class Machine(RuleBasedStateMachine):
    """The simple model: a tree of whole texts, each a list of letters with their styles."""

    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.story = Story(Path(self.folder.name) / "a.tale")
        self.texts, self.parents, self.last_child, self.at = [[]], [0], {}, 0
        self.retired = set()

    def span(self, a, b):
        size = len(self.texts[self.at]) + 1
        return sorted([min(a % (size + 3), size - 1), min(b % (size + 3), size - 1)])

    def add(self, start, end, letters):
        self.texts.append(self.texts[self.at][:start] + letters + self.texts[self.at][end:])
        self.parents.append(self.at)
        return len(self.texts) - 1

    def restyle(self, start, end, change):
        old = self.texts[self.at][start:end]
        self.enter(self.add(start, end, [(letter, change(on)) for letter, on in old]))

    def enter(self, node):
        self.at = node
        while node:
            self.last_child[self.parents[node]], node = node, self.parents[node]

    @rule(a=numbers, b=numbers, text=texts, style=st.sampled_from(["italic", "verse", "unread"]))
    def paste(self, a, b, text, style):
        (start, end), text = self.span(a, b), styled(text, style)
        self.story.type(start, end, text)
        old = self.texts[self.at]
        if old[start:end] != letters_of(text):
            self.take_anchors(old[:start] + letters_of(text) + old[end:])
            assert not self.story.length or comments_on(self.texts[self.at]) == comments_on(old)

    def take_anchors(self, expected):
        """Adds a text whose comments and suggestions stand where the story has put them."""
        letters = letters_of(self.story.passages.styled(0, self.story.length))
        assert without_anchors(letters) == without_anchors(expected)
        self.enter(self.add(0, len(self.texts[self.at]), letters))

    @rule(a=numbers, b=numbers, text=texts)
    def suggest(self, a, b, text):
        change = Proposed.replacing(*self.span(a, b), styled(text, "bold"), "Ed")
        if propose(self.story, [change]):
            self.take_anchors(self.texts[self.at])

    @rule(index=numbers, accepts=st.booleans())
    def decide(self, index, accepts):
        if not (known := suggestions_of(self.story)):
            return
        chosen = known[index % len(known)]
        expected = [letter for letter, _ in self.texts[self.at]]
        (accept if accepts else refuse)(self.story, [chosen])
        if accepts:
            for at in (at for span in chosen.struck for at in range(span.start, span.end)):
                expected[at] = ""
            expected.insert(chosen.insertion.position if chosen.insertion else 0, chosen.new)
        assert self.story.text == "".join(expected)
        assert chosen.id not in [each.id for each in suggestions_of(self.story)]
        self.take_anchors(letters_of(self.story.passages.styled(0, self.story.length)))

    @rule(a=numbers)
    def type_inside_a_word(self, a):
        at, letters = self.span(a, a)[0], self.texts[self.at]
        pair = letters[max(0, at - 1) : at + 1]
        if len(pair) == 2 and pair[0][1] == pair[1][1] and all(c.isalpha() for c, _ in pair):
            self.story.type(at, at, "x")
            kept = {each for each in pair[0][1] if each[0] not in ("model", "unread")}
            self.take_anchors([*letters[:at], ("x", kept), *letters[at:]])

    @rule(a=numbers, b=numbers, style=st.sampled_from(["italic", "bold"]), is_on=st.booleans())
    def format(self, a, b, style, is_on):
        start, end = self.span(a, b)
        formatting.set_emphasis(self.story, start, end, style, is_on)
        if any(((style, "") in on) != is_on for _, on in self.texts[self.at][start:end]):
            self.restyle(start, end, lambda on: on | {(style, "")} if is_on else on - {(style, "")})

    @rule(a=numbers, b=numbers)
    def comment(self, a, b):
        (start, end), words = self.span(a, b), f"Comment {len(self.texts)}"
        if start < end:
            comments.add_comment(self.story, start, end, words)
            self.restyle(start, end, lambda on: on | {("comment", words)})

    @rule(index=numbers)
    def delete_comment(self, index):
        if known := comments.comments_of(self.story):
            comments.delete_comment(self.story, chosen := known[index % len(known)])
            self.restyle(*chosen[:2], lambda on: on - {("comment", chosen.words)})

    @rule()
    def add_chapter(self):
        self.paste(0, 0, f"# {len(self.texts)}\n\n", "unread")

    @rule(a=numbers, b=numbers)
    def move_chapter(self, a, b):
        """Up, and not the last one, so that no line break need change."""
        letters = self.texts[self.at]
        text = "".join(letter for letter, _ in letters)
        starts = [found.start() for found in re.finditer(r"(?m)^# \d", text)]
        if len(re.findall(r"(?m)^#", text)) == len(starts) > 2:
            to, index = sorted([a % (len(starts) - 1), b % (len(starts) - 1)])
            if to < index:
                (entry,) = (e for e in self.story.entries() if e.start == starts[index])
                rearranging.move(self.story, entry, starts[to])
                moved = letters[starts[index] : starts[index + 1]]
                passed = letters[starts[to] : starts[index]]
                self.enter(self.add(starts[to], starts[index + 1], moved + passed))

    @rule(
        a=numbers,
        b=numbers,
        rows=st.lists(st.tuples(words, texts), min_size=1, max_size=3),
        pick=numbers,
    )
    def generate(self, a, b, rows, pick):
        start, end = self.span(a, b)
        alternatives, pick = (
            Alternatives(self.story, Task("write", start, end), len(rows)),
            pick % len(rows),
        )
        for piece in [0, 1]:
            for index, row in enumerate(rows):
                alternatives.receive(index, row[piece], [])
            alternatives.pick(pick)
        alternatives.close()
        old, new = self.texts[self.at][start:end], [letters_of(text) for text in alternatives.texts]
        commented = {each for _, on in old for each in on if each[0] == "comment"}
        assert alternatives.texts == ["".join(row) for row in rows]
        assert all(on >= commented for letters in new for _, on in letters)
        new = [[(letter, on | {("model", "")}) for letter, on in letters] for letters in new]
        self.enter([self.add(start, end, letters) for letters in new][pick])

    @rule()
    def undo(self):
        self.story.undo()
        self.at = self.parents[self.at]

    @rule()
    def redo(self):
        self.story.redo()
        children = [node for node, parent in enumerate(self.parents) if node and parent == self.at]
        self.enter(self.last_child.get(self.at, max(children, default=self.at)))

    @rule(node=numbers)
    def jump(self, node):
        self.story.go_to(node % len(self.texts))
        self.enter(node % len(self.texts))

    @rule()
    def reopen(self):
        before = self.story.passages.items
        self.story.close()
        self.story = Story(self.story.path)
        assert self.story.passages.items == before

    @invariant()
    def agrees(self):
        letters, items = self.texts[self.at], self.story.passages.items
        text = "".join(letter for letter, _ in letters)
        assert letters_of(self.story.passages.styled(0, len(text))) == letters
        assert (self.story.text, self.story.length, self.story.history.current) == (
            text,
            len(text),
            self.at,
        )
        assert (
            self.story.passages.slice(len(text) // 3, len(text) // 2)
            == text[len(text) // 3 : len(text) // 2]
        )
        ids = {passage.id for passage in items}
        assert len(ids) == len(items)
        assert [passage.id for passage in items[:1]] in ([], [0])
        assert all(0 < len(passage.text) <= passages.LONGEST for passage in items)
        assert not ids & self.retired
        self.retired |= set(range(1, self.story.passages.next_id)) - ids

    def teardown(self):
        self.story.close()
        self.folder.cleanup()


def test_random_use_matches_a_tree_of_whole_texts(monkeypatch):
    monkeypatch.setattr(history, "TYPING_PAUSE_SECONDS", -1)
    monkeypatch.setattr(passages, "LONGEST", 12)
    monkeypatch.setattr(passages, "SMALLEST_GAP", 0.1)
    run_state_machine_as_test(Machine, settings=settings(max_examples=150, stateful_step_count=50))


def generate(story, task, text):
    alternatives = Alternatives(story, task, 1)
    alternatives.receive(0, text, [])
    alternatives.close()


def test_a_burst_of_typing_or_deleting_is_one_step(story):
    for letter in "Odile barred\nthe":
        story.type(story.length, story.length, letter)
    for _ in range(6):
        story.type(story.length - 1, story.length, "")
    seen = [story.text]
    while story.text:
        story.undo()
        seen.append(story.text)
    assert seen == ["Odile barr", "Odile barred\nthe", "Odile barred", ""]


def test_each_turn_has_a_submission_and_a_reply(story):
    story.type(0, 0, "Rain.")
    generate(story, write_at(5), " Wind.")
    generate(story, write_at(11), " Hail.")
    story.type(17, 17, " Sun")
    story.type(21, 21, ".")
    story.type(6, 10, "Snow")
    assert [(p.id, p.author, p.text) for p in story.passages.items] == [
        (0, "writer", "Rain."),
        (1, "model", " Snow."),
        (2, "model", " Hail."),
        (3, "writer", " Sun."),
    ]


def test_every_retry_is_kept(story):
    story.type(0, 0, "Rain.")
    assert take_back(story) is None
    generate(story, write_at(5), " One.")
    for text in [" Two.", " Three."]:
        generate(story, take_back(story), text)
    assert story.text == "Rain. Three."
    versions = story.history.versions()
    assert [step.description for step in versions] == [
        f"Generated: {n}." for n in ["One", "Two", "Three"]
    ]
    story.go_to(versions[0].id)
    assert story.text == "Rain. One."


def test_thousands_of_edits_are_reported_as_one(story):
    story.type(0, 0, "<" + "the " * 3000 + ">")
    with story.recording_edits() as heard:
        story.replace_all([(at, at + 3) for at in range(1, 12000, 4)], "a")
    assert heard == [(1, ("the " * 3000)[:-1], ("a " * 3000)[:-1])]


def test_replace_all_is_one_step(story):
    story.type(0, 0, "Ash and Ash")
    story.replace_all([(0, 3), (8, 11)], "Odile")
    assert story.text == "Odile and Odile"
    story.undo()
    assert story.text == "Ash and Ash"
    with pytest.raises(ValueError, match="outside"):
        story.type(3, 99, "")
