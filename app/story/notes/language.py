"""Sets a story's language, which its quotes, typed headings, spelling and exports follow.

`Story.language` reads it. A story that has none stored is judged by its text whenever it is asked,
so reading never changes a file.
"""

from contextlib import suppress

from taleloom.app.language.guessing import UNKNOWN_LANGUAGE, as_tag, base_of, guess_language
from taleloom.app.saving.keys import EXPORT_CHOICES, LANGUAGE, OPENING, SPELLING_OFF
from taleloom.app.settings import preferences
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.outline.left_out_guard import LeftOutError, guarded
from taleloom.app.story.outline.lines import markers, typed_heading_spans, typed_mark
from taleloom.app.story.story import Story
from taleloom.app.text.styled import cut_at
from taleloom.backends.system.errors import TaleloomError

NO_LANGUAGES = (UNKNOWN_LANGUAGE, "zxx", "mul")  # the codes for unknown, none and several
FEW_WORDS = 20  # bytes
LANGUAGE_NAMES = {  # those that a menu offers; any other can be given by its code
    "en": "English", "en-US": "American English", "en-GB": "British English",
    "ar": "Arabic", "zh": "Chinese", "hr": "Croatian", "cs": "Czech",
    "da": "Danish", "nl": "Dutch", "fi": "Finnish", "fr": "French", "de": "German", "el": "Greek",
    "he": "Hebrew", "hi": "Hindi", "hu": "Hungarian", "it": "Italian", "ja": "Japanese",
    "ko": "Korean", "no": "Norwegian", "pl": "Polish", "pt": "Portuguese", "ro": "Romanian",
    "ru": "Russian", "es": "Spanish", "sv": "Swedish", "tr": "Turkish", "uk": "Ukrainian",
}  # fmt: skip


def checked_tag(code: str) -> str:
    """Gives a code that the writer has typed in its standard form, or refuses it."""
    if tag := as_tag(code):
        return tag
    raise TaleloomError("Give the language as a code, such as en, de or pt-BR.")


def set_language(story: Story, code: str) -> None:
    """Gives a story the language that the writer has chosen, which new stories then start in."""
    tag = checked_tag(code)
    with story.transaction():
        story.store(LANGUAGE, tag)
        choices = story.stored(EXPORT_CHOICES)
        if choices.get("language"):  # which would go on overriding it
            story.store(EXPORT_CHOICES, choices | {"language": ""})
        _mark_headings(story)
    preferences.LAST_LANGUAGE.set(tag)


def guess_imported_language(story: Story, text: str, named: str) -> None:
    """Gives a story the language of the text that it is about to get, unless it has one.

    The language that the file has `named` is often only its program's, so it counts only if the
    text cannot be judged. A guess from a few words comes last.
    """
    if story.stated_language or not text:
        return
    tag = as_tag(named)
    if base_of(tag) in NO_LANGUAGES:
        tag = ""
    if found := guess_language(text) or tag or guess_language(text, shortest=FEW_WORDS):
        story.store(LANGUAGE, found)


def checks_spelling_anywhere() -> bool:
    """Tells whether the writer wants spelling checked at all."""
    chosen = preferences.CHECKS_SPELLING.get()
    return bool(preferences.SPELLING.get()) if chosen is None else chosen


def checks_spelling(story: Story) -> bool:
    """Tells whether the writer wants this story's spelling checked."""
    return checks_spelling_anywhere() and not story.stored(SPELLING_OFF)


def _mark_headings(story: Story) -> None:
    """Makes headings of the plain lines that are headings in the story's language, as one step.

    Left-out text stays as it is, since a heading there would bring the rest of it into the book.
    """
    text = story.passages.styled(0, story.length)
    known = {marker.start for marker in markers(text)}
    left_out = [entry for entry in all_of(story.entries()) if entry.is_left_out]
    spans = [
        span
        for span in typed_heading_spans(text, lambda: story.language)
        if span.start not in known
        if not any(out.start <= span.start < out.end for out in left_out)
    ]
    lines = cut_at(text, [edge for span in spans for edge in (span.start, span.end)])[::2]
    marks = [typed_mark(span.start, line) for span, line in zip(spans, lines, strict=True)]
    with suppress(LeftOutError):
        if edits := guarded(story.passages, story.outline, story.stored(OPENING), marks):
            story.add_step("format", edits, [])
