"""Random formatted books, and what a story or another program's file holds, in one plain form."""

import json
import subprocess
from itertools import groupby
from random import Random

from taleloom.app.story.editing.formatting import look_of
from taleloom.app.story.notes.comments import add_comment
from taleloom.app.story.outline.lines import hashes_of
from taleloom.app.text.styled import EMPHASES, Span, Styled, cut, cut_at, joined, runs, styled

WORDS = [
    "weir", "Osric", "the", "and", "lantern", "rain.", "gate,", "“So,”", "‘no’", "it’s", "(aside)",
    "wait—", "—what", "…", "why?", "go!", "Café", "Żółta", "река", "霧の港", "「はい」", "🕯", "3.",
    "a*b", "*star*", "_x_", "<b>", "&amp;", "[1]", "back\\", "`t`", "#5", "no\u00a0break", "-x",
]  # fmt: skip
NAMES = ["Weir", "Salt & Ice", "Low <Tide>", "Café", "霧"]
HASHES = {"part": "# ", "chapter": "## ", "scene": "### "}


def random_line(random: Random) -> Styled:
    """Emphasis starts and ends anywhere, also within a word."""
    text = " ".join(
        ["then", *random.choices(WORDS, k=random.randint(0, 9))][:: random.choice([1, -1])]
    )
    edges = (sorted(random.choices(range(len(text) + 1), k=2)) for _ in range(random.randint(0, 4)))
    return Styled(text, (Span(*pair, random.choice(EMPHASES)) for pair in edges))


def random_book(seed: int) -> Styled:
    random, blocks = Random(seed), []

    def scene():
        blocks.append(random_line(random))
        for look in random.choices(["body", "body", "quote", "verse"], k=random.randint(0, 4)):
            lines = [
                random_line(random) for _ in range(random.randint(1, 3) if look == "verse" else 1)
            ]
            block = joined([part for line in lines for part in ("\n", line)][1:])
            blocks.append(block if look == "body" else styled(block, look))

    def heading(role, title):
        title = styled(title, "italic") if random.random() < 0.2 else title
        blocks.append(joined([HASHES[role], title]))

    has_parts, is_numbered = random.random() < 0.5, random.random() < 0.5
    if random.random() < 0.3:
        scene()
    for number in range(1, random.randint(2, 5)):
        if has_parts and number % 2:
            heading("part", f"The {random.choice(NAMES)} Years")
        heading("chapter", f"Chapter {number}" if is_numbered else random.choice(NAMES))
        scene()
        for _ in range(random.randint(0, 2)):
            if random.random() < 0.3:
                heading("scene", f"At the {random.choice(NAMES)}")
            else:
                blocks.append("* * *")
            scene()
    return joined([part for block in blocks for part in ("\n\n", block)][1:])


def comment_on(story, words, comment, kind="comment"):
    start = story.text.index(words)
    add_comment(story, start, start + len(words), comment, kind)


def spelled(letters):
    """Such as `a <i>b</i>`, from letters and their styles. The style of a space shows nowhere."""
    marked = ((letter, "" if letter.isspace() else "".join(sorted(on))) for letter, on in letters)
    groups = ((on, "".join(letter for letter, _ in g)) for on, g in groupby(marked, lambda m: m[1]))
    return "".join(f"⟨{on}:{text}⟩" if on else text for on, text in groups)


def blocks_of(story):
    """Each paragraph's look and text. A stanza is one."""
    story.entries()
    text, blocks, last = story.passages.styled(0, story.length), [], None
    edges = [0, *(at + 1 for at, letter in enumerate(text) if letter == "\n"), len(text)]
    for line in cut_at(text, edges):
        look = look_of(line, story.outline.chapter_hashes) if line.strip() else None
        start = hashes_of(line) + 1 if look in HASHES and hashes_of(line) else 0
        parts = runs(cut(line, start, len(line.rstrip("\n"))), EMPHASES)
        words = spelled((letter, {s[0] for s in on}) for part, on in parts for letter in part)
        if look == last == "verse":
            blocks[-1] = (look, f"{blocks[-1][1]}\n{words}")
        elif look:
            blocks.append((look, "" if look == "break" else words))
        last = look
    return blocks


def by_pandoc(data, reader, *flags):
    command = ["pandoc", "-f", reader, "-t", "json", *flags]
    return json.loads(subprocess.run(command, input=data, capture_output=True, check=True).stdout)


def texts_by_pandoc(data, reader):
    """The text of each paragraph and heading, with its emphasis. A break's is empty."""
    tags = {
        "Emph": "i",
        "Strong": "b",
        "<em>": "i",
        "</em>": "i",
        "<strong>": "b",
        "</strong>": "b",
    }

    def letters(inlines, on):
        for inline in inlines:
            kind, content = inline["t"], inline.get("c")
            if kind in tags:
                yield from letters(content, on | {tags[kind]})
            elif kind == "RawInline":
                on = on ^ {tags[content[1]]}
            elif kind == "Span":
                yield from letters(content[1], on)
            else:
                text = (
                    content if kind == "Str" else {"Space": " ", "LineBreak": "\n"}.get(kind, kind)
                )
                yield from ((letter, on) for letter in text)

    def texts(blocks):
        for block in blocks:
            kind, content = block["t"], block.get("c")
            if kind in ("BlockQuote", "Div"):
                yield from texts(content if kind == "BlockQuote" else content[1])
            elif kind in ("Para", "Header"):
                text = spelled(letters(content if kind == "Para" else content[2], set()))
                yield from [] if text in ("", "Image") else ["" if text == "* * *" else text]
            elif kind != "RawBlock":
                yield "" if kind == "HorizontalRule" else kind

    return list(texts(by_pandoc(data, reader)["blocks"]))
