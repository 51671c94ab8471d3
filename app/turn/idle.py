"""What the model does while the writer reads or thinks, so that they seldom wait for it."""

import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from taleloom.app.context.assembly import Context
from taleloom.app.generation.read_ahead import read_ahead_request
from taleloom.app.generation.request import Request
from taleloom.app.models.loading import LoadedModel
from taleloom.app.turn.ahead import WritingAhead
from taleloom.app.turn.disk_cache import keep_context, restore_context
from taleloom.app.turn.fitting import for_model
from taleloom.app.writing.passage.tasks import TaskInput, request_for
from taleloom.backends.interface.model import Prompt
from taleloom.backends.interface.prefixes import common_length
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.hardware import is_on_battery

SAVING_SECONDS = 60  # at least, between two savings at one place
NEAR_PASSAGES = 4  # with room for no more than these, the cut matters more than a retry


@dataclass(frozen=True)
class Expected:
    """What the writer may ask for next."""

    story: Path | None
    write: TaskInput
    retry: TaskInput | None = None


class IdleWork:
    """Reads and writes ahead for one writer, on one thread. All of it gives way within a step."""

    def __init__(self) -> None:
        self.ahead = WritingAhead()
        self._unsaved: tuple[weakref.ref[LoadedModel], Path, Prompt] | None = None
        self._saved_at = -float(SAVING_SECONDS)

    def prepare(
        self,
        loaded: LoadedModel,
        expected: Expected,
        built: tuple[Request, Context | None],
        interrupted: Callable[[], bool],
    ) -> None:
        """Reads the context, writes the retry and saves the cache, until it is interrupted.

        `built` is the request and the context for `expected.write`.
        """
        request, context = built
        if self._unsaved and _is_elsewhere(self._unsaved[2], request.prompt):
            self.save(interrupted)
        if not expected.retry:
            self.ahead.drop()
        _read(loaded, expected.story, request, interrupted)
        self.note_read(loaded, expected.story, request.prompt)
        room = context.budget - len(context.tokens) if context else 0
        is_cut_near = room <= NEAR_PASSAGES * request.settings.tokens
        if is_cut_near:
            _read_past_cut(loaded, expected, context, interrupted)
        if expected.retry and not interrupted() and not is_on_battery():
            with suppress(TaleloomError):
                retry = replace(request_for(loaded, expected.retry)[0], explained=True)
                self.ahead.write(loaded.batch, for_model(loaded, retry), interrupted)
        if time.monotonic() - self._saved_at >= SAVING_SECONDS:
            self.save(interrupted)
        if not is_cut_near:
            _read_past_cut(loaded, expected, context, interrupted)

    def note_read(self, loaded: LoadedModel, story: Path | None, prompt: Prompt) -> None:
        """Remembers a prompt that the model has read, to be saved to disk later."""
        self._unsaved = (weakref.ref(loaded), story, prompt) if story else None

    def save(self, interrupted: Callable[[], bool] = lambda: False) -> None:
        """Saves the last prompt that was read to the cache on disk."""
        if not self._unsaved or interrupted():
            return
        reference, story, prompt = self._unsaved
        loaded = reference()
        if loaded and keep_context(loaded, story, prompt, interrupted):
            self._unsaved = None
            self._saved_at = time.monotonic()

    def finish(self) -> None:
        """Drops what was written ahead and saves what was read, on leaving a story or a model."""
        self.ahead.drop()
        self.save()


def _is_elsewhere(old: Prompt, new: Prompt) -> bool:
    """Tells whether a prompt shares less than half of the last one."""
    return common_length(old.tokens, new.tokens) < len(old.tokens) // 2


def _read(
    loaded: LoadedModel, story: Path | None, request: Request, interrupted: Callable[[], bool]
) -> None:
    """Has the model read a request's prompt, and write nothing."""
    if not interrupted():
        restore_context(loaded, story, request)
        with loaded.batch.run(read_ahead_request(request, interrupted)) as (_, events):
            deque(events, 0)


def _read_past_cut(
    loaded: LoadedModel,
    expected: Expected,
    context: Context | None,
    interrupted: Callable[[], bool],
) -> None:
    """Reads ahead the shorter context that the next cut will leave, as far as it is written."""
    if context and (context.layout.next_start or 0) > context.layout.start and not interrupted():
        excerpt = replace(expected.write.excerpt, layout=context.layout, foresees_cut=True)
        with suppress(TaleloomError):
            request, _ = request_for(loaded, replace(expected.write, excerpt=excerpt))
            _read(loaded, expected.story, request, interrupted)
