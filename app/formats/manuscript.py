"""A story as chapters and paragraphs, for the formats that lay text out."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from taleloom.app.story.outline import HEADING
from taleloom.app.story.pictures import MARK, StoredPicture, marks_in
from taleloom.app.story.story import Story

NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]")
SCENE_BREAK = re.compile(r"\s*(?:[*#~⁂•·—-]\s*){1,9}")
WRAPPED_WIDTHS = range(50, 101)
PIECES = re.compile(f"({MARK.pattern})")


class Paragraph(NamedTuple):
    text: str
    level: int = 0  # of a heading, from 1

    @property
    def is_centred(self) -> bool:
        return bool(SCENE_BREAK.fullmatch(self.text)) or not self.words

    @property
    def words(self) -> str:
        return MARK.sub("", self.text).strip()

    @property
    def pieces(self) -> list[str]:
        """Runs of text, and pictures' marks."""
        return list(filter(None, PIECES.split(self.text)))


@dataclass(frozen=True)
class Manuscript:
    title: str
    paragraphs: list[Paragraph]
    pictures: dict[str, StoredPicture]  # by mark

    @classmethod
    def of(cls, story: Story, title: str) -> "Manuscript":
        text = NOT_IN_XML.sub(" ", story.text)
        pictures = {m: p for m in dict.fromkeys(marks_in(text)) if (p := story.picture(m))}
        text = MARK.sub(lambda found: found[0] if found[0] in pictures else "", text)
        paragraphs = [_paragraph(line) for line in _lines(text) if line.strip()]
        return cls(NOT_IN_XML.sub(" ", title), paragraphs, pictures)


def _lines(text: str) -> list[str]:
    """A line is a paragraph, unless a program has plainly cut the lines to a width."""
    blocks = [block.strip("\n").split("\n") for block in re.split(r"\n\s*\n", text)]
    several = [block for block in blocks if len(block) > 1]
    cut = sum(_is_even(b) and any(line[:1].islower() for line in b[1:]) for b in several)
    if 2 * cut > len(several):
        blocks = [[" ".join(map(str.strip, b))] if _is_even(b) else b for b in blocks]
    return [line for block in blocks for line in block]


def _is_even(lines: list[str]) -> bool:
    is_set_apart = lines[-1].startswith(" ") or HEADING.match(lines[0])  # as verse is
    return not is_set_apart and all(len(line) in WRAPPED_WIDTHS for line in lines[:-1])


def _paragraph(line: str) -> Paragraph:
    heading = Paragraph(line.lstrip("# ").strip(), max(1, len(line) - len(line.lstrip("#"))))
    return heading if HEADING.fullmatch(line) and heading.words else Paragraph(line.strip())


def heading_line(text: str, level: int) -> str:
    """How the story's text spells a heading."""
    is_plain = level == 1 and HEADING.fullmatch(text) and not text.startswith("#")
    return text if is_plain else f"{'#' * min(level, 3)} {text}"
