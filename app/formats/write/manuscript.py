"""A story as chapters and paragraphs, for the formats that lay text out."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from taleloom.app.formats.write.book_text import book_text, replaced
from taleloom.app.formats.write.options import ExportOptions
from taleloom.app.formats.write.paragraphs import NOT_IN_XML, Anchor, Paragraph, paragraphs_in
from taleloom.app.formats.write.tracked import (
    with_changes_tracked,
)
from taleloom.app.formats.write.wraps import wraps_in
from taleloom.app.language.matter import GENERATED
from taleloom.app.saving.keys import STORY_ID
from taleloom.app.story.content.comment_values import comment_from
from taleloom.app.story.content.pictures import MARK, StoredPicture, marks_in
from taleloom.app.story.notes.details import Details, details_of
from taleloom.app.story.story import Story
from taleloom.app.text.prose import count_words
from taleloom.app.text.styled import (
    OF_SUGGESTIONS,
    Span,
    Styled,
    without,
)

RIGHT_TO_LEFT = {"ar", "ckb", "dv", "fa", "he", "ps", "sd", "ug", "ur", "yi"}


@dataclass(frozen=True)
class Manuscript:
    """The book as an export lays it out."""

    title: str
    paragraphs: list[Paragraph]
    pictures: dict[str, StoredPicture]  # by mark
    options: ExportOptions = field(default_factory=ExportOptions)
    whole_text: str = field(default="", repr=False)  # of the book, for judging its language
    words: int = 0  # in the whole book, also if only some chapters are chosen
    details: Details = field(default_factory=Details)
    cover: StoredPicture | None = None  # among its details
    unwanted: frozenset[str] = frozenset()  # the kinds of matter that the writer has left out
    id: str = ""  # of its story

    @classmethod
    def of(
        cls, story: Story, title: str, options: ExportOptions | None = None, whole: bool = False
    ) -> "Manuscript":
        """Lays out a story for an export. With `whole`, it has what is left out too."""
        options = options or ExportOptions()
        everything = book_text(story, with_matter=False)
        if whole:
            text = story.passages.styled(0, story.length)
        else:
            text = book_text(story, options.chapters, with_matter=not options.manuscript)
        text = with_changes_tracked(text) if options.mark else without(text, OF_SUGGESTIONS)
        pictures = {}
        for mark in dict.fromkeys(marks_in(text)):
            if picture := story.picture(mark):
                pictures[mark] = picture
        text = Styled(NOT_IN_XML.sub(" ", text), text.spans)
        missing = (found for found in MARK.finditer(text) if found[0] not in pictures)
        text = replaced(text, ((*found.span(), "") for found in missing))
        text = Styled(text, (span for span in text.spans if _is_wanted(span, options)))
        text = replaced(text, ((*wrap, " ") for wrap in wraps_in(text)))
        paragraphs = paragraphs_in(text, story.outline.chapter_hashes)
        options = replace(options, language=options.language or story.stated_language)
        details = details_of(story)
        book = cls(
            title=title,
            paragraphs=paragraphs,
            pictures=pictures,
            options=options,
            whole_text=everything,
            words=count_words(everything),
            details=_printable(details),
            cover=story.picture(details.cover) if MARK.fullmatch(details.cover) else None,
            unwanted=frozenset(each.card.matter for each in story.entries() if each.is_left_out),
            id=story.stored(STORY_ID),
        )
        return book.with_options(title, options)

    def with_options(self, title: str, options: ExportOptions) -> "Manuscript":
        """Gives the same paragraphs under another title, and with other options for their pages."""
        contact = "\n".join(filter(None, map(_one_line, options.contact.splitlines())))
        options = replace(options, author=_one_line(options.author), contact=contact)
        return replace(self, title=_one_line(title) or "Untitled", options=options)

    @cached_property
    def language(self) -> str:
        """A tag such as pt-BR. Judging it is slow, so it waits until a format needs it."""
        return self.options.language_for(self.whole_text)

    @property
    def is_right_to_left(self) -> bool:
        """Whether its language is written from right to left."""
        return self.language.partition("-")[0] in RIGHT_TO_LEFT

    @property
    def written_paragraphs(self) -> list[Paragraph]:
        """Its paragraphs, without the headings of empty pages that only a design fills."""
        following = [*self.paragraphs[1:], None]
        return [
            paragraph
            for paragraph, after in zip(self.paragraphs, following, strict=False)
            if paragraph.matter not in GENERATED or (after and not after.starts_page)
        ]

    def name_of(self, author: str) -> str:
        """Gives the name that signs a comment or a change. The writer's is the book's author's."""
        return _one_line(author) or self.options.author or "Author"

    def anchors(self, kind: str) -> list[Anchor]:
        """Gives the book's anchors of one kind, by their numbers."""
        anchors = (anchor for paragraph in self.paragraphs for anchor in paragraph.anchors)
        found = (anchor for anchor in anchors if anchor.kind == kind)
        return sorted(found, key=lambda anchor: anchor.number)


def _one_line(text: str) -> str:
    """Gives a text on one line, without pictures and without what XML cannot hold."""
    return " ".join(NOT_IN_XML.sub(" ", MARK.sub("", text)).split())


def _printable(details: Details) -> Details:
    """Gives details without what XML cannot hold, and each but the description on one line."""
    names = ["author", "subtitle", "series", "publisher", "rights"]
    texts: dict[str, Any] = {name: _one_line(getattr(details, name)) for name in names}
    return replace(
        details,
        **texts,
        description="\n".join(map(_one_line, details.description.splitlines())).strip(),
        pictures={mark: _one_line(words) for mark, words in details.pictures.items()},
    )


def _is_wanted(span: Span, options: ExportOptions) -> bool:
    """Tells whether an export has a span. A comment is private, unless shared or asked for."""
    if span.style == "footnote":
        return bool(comment_from(span.value).words.strip())
    if span.style != "comment":
        return True
    if comment_from(span.value).lore:
        return False
    if options.mark:
        return options.comments or comment_from(span.value).is_shared
    return options.comments and not options.manuscript
