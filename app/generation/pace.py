"""How fast a model has been seen to read and to write."""

import time
from dataclasses import dataclass, field

# Fewer tokens than these say too little of a speed.
LEAST_READ = 200
LEAST_WRITTEN = 16


@dataclass
class Timing:
    """When a request joined the batch, and when its first word came."""

    joined: float = field(default_factory=time.perf_counter)
    first_word: float | None = None


@dataclass
class Pace:
    """The best speeds so far, in tokens a second, since other work may have slowed a request."""

    reading: float | None = None
    writing: float | None = None

    def note(self, timing: Timing, read: int, written: int) -> None:
        """Takes in a request that has just ended, with the tokens that it read and wrote."""
        if timing.first_word is None:
            return
        reading_seconds = timing.first_word - timing.joined
        writing_seconds = time.perf_counter() - timing.first_word
        if read >= LEAST_READ and reading_seconds > 0:
            self.reading = max(self.reading or 0, read / reading_seconds)
        if written >= LEAST_WRITTEN and writing_seconds > 0:
            self.writing = max(self.writing or 0, written / writing_seconds)
