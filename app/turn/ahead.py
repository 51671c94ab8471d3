"""A passage that is written before the writer asks for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from taleloom.app.generation.batch import Batch, Ticket
from taleloom.app.generation.request import Completion, Request, Stopper, Verdict


@dataclass
class _Begun:
    """A request that is being written unasked, with its place in the batch."""

    batch: Batch
    request: Request
    ticket: Ticket
    stoppers: list[Stopper]  # of whoever takes it over


class WritingAhead:
    """Writes one passage before it is asked for.

    It is handed over only for the very same request, so it can never be stale.
    """

    def __init__(self) -> None:
        self._begun: _Begun | None = None

    def write(self, batch: Batch, request: Request, interrupted: Callable[[], bool]) -> None:
        """Writes on at a request from where it was last interrupted. Hooks never run unasked."""
        if request.hooks:
            return
        if not (begun := self._begun_for(batch, request)):
            later: list[Stopper] = []

            def stopper(passage: Completion) -> Verdict | None:
                """Asks the stoppers of whoever has taken the request over."""
                return next(filter(None, (each(passage) for each in later)), None)

            early = replace(request, stoppers=[*request.stoppers, stopper], in_background=True)
            begun = self._begun = _Begun(batch, request, batch.join(early), later)
        batch.advance_until(begun.ticket, interrupted)

    def take(self, batch: Batch, request: Request, stoppers: Sequence[Stopper]) -> Ticket | None:
        """Hands over the passage if it was begun for this very request, or else drops it."""
        begun = self._begun_for(batch, request)
        if not begun or not (work := begun.ticket.work) or begun.ticket.failure:
            self.drop()
            return None
        if any(passage.finish == "full" for passage in work.passages):  # it may have been crowded
            self.drop()
            return None
        begun.stoppers += stoppers
        self._begun = None
        work.in_background = False
        return begun.ticket

    def drop(self) -> None:
        """Gives up the passage that was begun, if there is one."""
        begun = self._begun
        self._begun = None
        if begun:
            begun.batch.leave(begun.ticket)

    def _begun_for(self, batch: Batch, request: Request) -> _Begun | None:
        """Gives what was begun for this request. Anything else is dropped."""
        begun = self._begun
        if begun and begun.batch is batch and _essence(begun.request) == _essence(request):
            return begun
        self.drop()
        return None


def _essence(request: Request) -> object:
    """Gives what makes two requests write the same words.

    Their own stoppers, slips and guidance follow from the prompt and the settings.
    """
    contrast = request.guidance and request.guidance.contrast
    bare = replace(request, hooks=tuple(request.hooks), stoppers=(), guidance=None, slips=None)
    return bare, contrast
