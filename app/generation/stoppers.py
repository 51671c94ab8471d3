"""The stoppers that come with the loop."""

import re
import threading

from taleloom.app.generation.quotations import Quotations
from taleloom.app.generation.request import Completion, Stopper, Verdict
from taleloom.app.settings.groups import GenerationSettings, finishing_tokens
from taleloom.app.text.prose import possible_ends, sentence_ends

LINE_BREAK = re.compile("[\n\r\x85\u2028\u2029]")
LOOK_BACK = 16  # characters: enough for a sentence's closing marks and quotes


def stop_at_length(tokens: int) -> Stopper:
    """Makes a stopper that ends a passage at so many tokens."""
    return lambda passage: Verdict("length") if len(passage.tokens) >= tokens else None


def stop_after_sentence(tokens: int, quotations: Quotations | None = None) -> Stopper:
    """Makes a stopper that runs on past so many tokens to the first end of a sentence.

    It takes a token or a word more to be sure of that end. With `quotations`, it passes over the
    ends that lie within speech.
    """

    def stopper(passage: Completion) -> Verdict | None:
        """Ends the passage at the first sentence end past the wanted length."""
        if len(passage.tokens) <= tokens:
            return None
        text = passage.text
        enough = len(text[: passage.ends[tokens - 1]].rstrip())
        within_speech = None
        for end, odds in possible_ends(text, max(0, enough - LOOK_BACK)):
            if end < enough:
                continue
            if odds != "certain":  # a last » may yet turn out to open the next sentence
                return Verdict(keep=len(text[:end].rstrip("»›").rstrip()))
            is_in_speech = quotations and quotations.left_open(text[:end])
            if not is_in_speech or text[end:].lstrip(" ").startswith("\n"):
                return Verdict("length", keep=end)
            within_speech = end
        return None if within_speech is None else _in_long_speech(passage, tokens, within_speech)

    return stopper


def _in_long_speech(passage: Completion, tokens: int, last_end: int) -> Verdict:
    """Holds back what follows a speech's last whole sentence, and ends there if room runs out."""
    is_out_of_room = len(passage.tokens) >= tokens + finishing_tokens(tokens)
    return Verdict("length" if is_out_of_room else None, keep=last_end)


def trim_unfinished(tokens: int) -> Stopper:
    """Makes a stopper that shows only whole sentences, and ends at so many tokens.

    A passage with no sentence end at all is left whole.
    """

    def stopper(passage: Completion) -> Verdict | None:
        """Holds back an unfinished sentence, and drops it at the wanted length."""
        last = len(passage.tokens) >= tokens
        ends = [end for end, certain in sentence_ends(passage.text) if certain or last]
        return Verdict("length" if last else None, keep=max(ends, default=None if last else 0))

    return stopper


def stop_at_text(stop: str) -> Stopper:
    """Makes a stopper that ends a passage before a text, and holds back what may begin it."""

    def stopper(passage: Completion) -> Verdict | None:
        """Ends the passage before the stop text, or holds back what may begin it."""
        text = passage.text
        if (found := text.find(stop)) >= 0:
            return Verdict("stop", keep=found)
        start = max(0, len(text) - len(stop))
        while (start := text.find(stop[0], start)) >= 0:
            if stop.startswith(text[start:]):
                return Verdict(keep=start)
            start += 1
        return None

    return stopper


def stop_at_line_break(passage: Completion) -> Verdict | None:
    """Ends a passage at a line break that no ban caught, such as one of several bytes."""
    found = LINE_BREAK.search(passage.text)
    return Verdict("line", keep=found.start()) if found else None


class StopButton:
    """A stopper that any thread may press."""

    def __init__(self) -> None:
        self._pressed = threading.Event()

    def press(self) -> None:
        """Stops every passage that has this stopper, at its next review."""
        self._pressed.set()

    @property
    def pressed(self) -> bool:
        """Whether it has been pressed."""
        return self._pressed.is_set()

    def __call__(self, passage: Completion) -> Verdict | None:
        """Ends the passage if the button has been pressed."""
        return Verdict("stopped") if self.pressed else None


def stoppers_for(
    settings: GenerationSettings, quotations: Quotations | None = None
) -> list[Stopper]:
    """Lists the stoppers that the settings imply. The first to end a passage gives the reason."""
    stoppers = [stop_at_text(text) for text in settings.stop]
    if settings.single_line:
        stoppers.append(stop_at_line_break)
    if settings.ending == "finish":
        stoppers.append(stop_after_sentence(settings.tokens, quotations))
    elif settings.ending == "trim":
        stoppers.append(trim_unfinished(settings.tokens))
    return [*stoppers, stop_at_length(settings.most_tokens)]
