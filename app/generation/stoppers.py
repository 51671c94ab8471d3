"""The stoppers that come with the loop."""

import re
import threading

from taleloom.app.generation.request import Passage, Stopper, Verdict
from taleloom.app.settings import Writing

LINE_BREAK = re.compile("[\n\r\x85\u2028\u2029]")


def stop_at_length(tokens: int) -> Stopper:
    return lambda passage: Verdict("length") if len(passage.tokens) >= tokens else None


def stop_at_text(stop: str) -> Stopper:
    def stopper(passage: Passage) -> Verdict | None:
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


def stop_at_line_break(passage: Passage) -> Verdict | None:
    """For the breaks that no ban catches, such as one spelled in several bytes."""
    found = LINE_BREAK.search(passage.text)
    return Verdict("line", keep=found.start()) if found else None


class StopButton:
    """A stopper that any thread may press."""

    def __init__(self) -> None:
        self._pressed = threading.Event()

    def press(self) -> None:
        self._pressed.set()

    @property
    def pressed(self) -> bool:
        return self._pressed.is_set()

    def __call__(self, passage: Passage) -> Verdict | None:
        return Verdict("stopped") if self.pressed else None


def stoppers_for(settings: Writing) -> list[Stopper]:
    """The first to finish a passage gives the reason."""
    lines: list[Stopper] = [stop_at_line_break] if settings.single_line else []
    return [*map(stop_at_text, settings.stop), *lines, stop_at_length(settings.tokens)]
