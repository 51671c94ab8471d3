"""What a turn reports as it goes."""

import time
from collections.abc import Generator
from dataclasses import dataclass, field

from taleloom.app.context.assembly import Context
from taleloom.app.generation.batch import Work
from taleloom.app.generation.request import Completion, Reading, Written
from taleloom.app.lua.hooks import Outcome


@dataclass(frozen=True)
class Started:
    """The request is ready, and the model is about to read it."""

    count: int
    context: Context | None = None
    may_rewrite: bool = False  # the first alternative that is streamed may not be the one kept
    is_unseen: bool = False  # what is written stays out of sight, until the best is chosen
    work: Work | None = None  # None if scripts leave the model nothing to write
    at: float = field(default_factory=time.perf_counter)  # when the request was ready


@dataclass(frozen=True)
class Finished:
    """The turn has ended with these passages, of which the most promising is first."""

    passages: list[Completion]
    outcome: Outcome | None = None  # if scripts took part

    @property
    def restart(self) -> str | None:
        """The text that another turn is to go on from, if a script has asked for one."""
        if self.outcome and self.outcome.restart is not None:
            return self.outcome.outputs[self.outcome.kept_index()]
        return None


Event = Started | Reading | Written | Finished
Events = Generator[Event, None, None]  # close it, if it is left before its end
