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
        lines = [line for block in re.split(r"\n\s*\n", text) for line in _unwrapped(block)]
        paragraphs = [_paragraph(line) for line in lines if line.strip()]
        return cls(NOT_IN_XML.sub(" ", title), paragraphs, pictures)


def _unwrapped(block: str) -> list[str]:
    """A line is a paragraph, unless a program has plainly cut the lines to a width."""
    lines = block.strip("\n").split("\n")
    is_wrapped = (
        all(len(line) in WRAPPED_WIDTHS for line in lines[:-1])
        and any(line[:1].islower() for line in lines[1:])
        and not HEADING.search(lines[0])
    )
    return [" ".join(map(str.strip, lines))] if is_wrapped else lines


def _paragraph(line: str) -> Paragraph:
    heading = Paragraph(line.lstrip("# ").strip(), max(1, len(line) - len(line.lstrip("#"))))
    return heading if HEADING.fullmatch(line) and heading.words else Paragraph(line.strip())


def heading_line(text: str, level: int) -> str:
    """How the story's text spells a heading."""
    is_plain = level == 1 and HEADING.fullmatch(text) and not text.startswith("#")
    return text if is_plain else f"{'#' * min(level, 3)} {text}"
