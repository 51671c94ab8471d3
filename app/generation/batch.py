"""One continuous batch that several threads share: the window and every client of the server."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Protocol

from taleloom.app.generation.pace import Pace, Timing
from taleloom.app.generation.request import Completion, Event, Request, Written
from taleloom.app.generation.stoppers import StopButton
from taleloom.backends.system.errors import TaleloomError

NO_ANSWER = "The model gave no answer. Put the request another way, or open another model."


class Work(Protocol):
    """A request under way."""

    request: Request
    passages: list[Completion]
    reused_tokens: int
    in_background: bool  # another thread may clear it

    @property
    def failure(self) -> TaleloomError | None:
        """Why it ended early. What it had written stands."""

    @property
    def guesses(self) -> tuple[int, int]:
        """How many guesses were checked, and how many of them were right."""

    @property
    def finished(self) -> bool:
        """Whether every passage has ended."""

    @property
    def token_count(self) -> int:
        """The tokens written so far, in all passages."""


class Stepper(Protocol):
    """Advances requests together. One thread at a time may use it."""

    def submit(self, request: Request) -> Work:
        """Adds a request, which the next step takes up."""

    def step(self) -> list[Event]:
        """Advances every request a little, and gives what happened."""

    def abandon(self) -> None:
        """Ends every request, and frees what they hold."""


@dataclass(eq=False)
class Ticket:
    """A request's place in the batch."""

    request: Request
    leave: StopButton
    work: Work | None = None
    events: deque[Event] = field(default_factory=deque)
    failure: BaseException | None = None
    done: bool = False
    timing: Timing = field(default_factory=Timing)

    def end(self, failure: BaseException | None) -> None:
        """Marks the request as done. Only the first call counts."""
        if not self.done:
            self.failure = failure
            self.done = True


class Batch:
    """The requests that are being written with one model.

    It has no thread of its own: whichever caller is waiting for an event takes the next step.
    """

    def __init__(self, stepper: Stepper) -> None:
        self.pace = Pace()
        self._stepper = stepper
        self._tickets: list[Ticket] = []
        self._taken = False
        self._wanted_alone = 0  # by so many threads, which go before the next step
        self._changed = threading.Condition()

    @property
    def busy(self) -> bool:
        """Whether it holds a request that someone is waiting for."""
        return any(not (ticket.work or ticket.request).in_background for ticket in self._tickets)

    @contextmanager
    def run(self, request: Request) -> Iterator[tuple[Work, Iterator[Event]]]:
        """Adds a request and follows it, as `join` and `follow` do."""
        with self.follow(self.join(request)) as running:
            yield running

    def join(self, request: Request) -> Ticket:
        """Adds a request, which stays until it has ended or has been made to `leave`."""
        leave = StopButton()
        ticket = Ticket(replace(request, stoppers=[*request.stoppers, leave]), leave)
        with self._changed:
            self._tickets.append(ticket)
        return ticket

    @contextmanager
    def follow(self, ticket: Ticket) -> Iterator[tuple[Work, Iterator[Event]]]:
        """Gives a request's work and its events, once it has begun.

        Leaving the block early stops the request and frees its sequences.
        """
        try:
            while not ticket.work and not ticket.done:
                self._advance(ticket)
            if ticket.work is None:
                assert ticket.failure
                raise ticket.failure
            yield ticket.work, self._events(ticket)
        finally:
            self.leave(ticket)

    def advance_until(self, ticket: Ticket, interrupted: Callable[[], bool]) -> None:
        """Takes steps until a request is done, or until `interrupted` says to stop.

        Its events are left for whoever follows it later.
        """
        while not ticket.done and not interrupted():
            self._advance(ticket, len(ticket.events))

    def leave(self, ticket: Ticket) -> None:
        """Stops a request, and waits until it has ended."""
        ticket.leave.press()
        self.advance_until(ticket, lambda: False)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Holds the model between two steps, for work outside the batch.

        Whoever holds it should give way once the batch is `busy`.
        """
        with self._changed:
            self._wanted_alone += 1
            try:
                self._changed.wait_for(lambda: not self._taken)
            finally:
                self._wanted_alone -= 1
            self._taken = True
        try:
            yield
        finally:
            self._give_back()

    def _events(self, ticket: Ticket) -> Iterator[Event]:
        """Yields a request's events, taking steps as needed, and then raises its failure."""
        while not ticket.done or ticket.events:
            if ticket.events:
                yield ticket.events.popleft()
            else:
                self._advance(ticket)
        if ticket.failure:
            raise ticket.failure

    def _advance(self, ticket: Ticket, known_events: int = 0) -> None:
        """Takes a step, unless another thread's step brings news first."""

        def has_news() -> bool:
            """Tells whether the request has new events, or has ended."""
            return len(ticket.events) > known_events or ticket.done

        with self._changed:
            self._changed.wait_for(lambda: has_news() or not (self._taken or self._wanted_alone))
            if has_news():
                return
            self._taken = True
            tickets = list(self._tickets)
        try:
            self._step(tickets)
        except BaseException as error:  # the step was everyone's, so everyone hears of it
            try:
                self._stepper.abandon()
            finally:
                for other in tickets:
                    other.end(error)
        finally:
            self._give_back()

    def _step(self, tickets: list[Ticket]) -> None:
        """Submits the new requests, takes one step, and hands each event to its ticket."""
        for ticket in tickets:
            try:
                ticket.work = ticket.work or self._stepper.submit(ticket.request)
            except Exception as error:
                ticket.end(error)
        owners = {id(ticket.request): ticket for ticket in tickets}
        for event in self._stepper.step():
            owner = owners[id(event.request)]
            owner.events.append(event)
            if isinstance(event, Written) and owner.timing.first_word is None:
                owner.timing.first_word = time.perf_counter()
        for ticket in tickets:
            if ticket.work and ticket.work.finished:
                ticket.end(ticket.work.failure or _missing_answer(ticket.work))
                self._note_pace(ticket, ticket.work)

    def _note_pace(self, ticket: Ticket, work: Work) -> None:
        """Times a finished request, unless it had to give way to others."""
        if not ticket.request.in_background:
            read = len(ticket.request.prompt.tokens) - work.reused_tokens
            written = max((len(passage.tokens) for passage in work.passages), default=0)
            self.pace.note(ticket.timing, read, written)

    def _give_back(self) -> None:
        """Drops the tickets that are done, and lets another thread have the model."""
        with self._changed:
            self._tickets = [ticket for ticket in self._tickets if not ticket.done]
            self._taken = False
            self._changed.notify_all()


def _missing_answer(work: Work) -> TaleloomError | None:
    """Gives the failure of an answer that has ended by itself with no text in any alternative."""
    if not work.request.is_answer or not work.passages:
        return None
    for passage in work.passages:
        if passage.text.strip() or passage.finish in ("stopped", "halted"):
            return None
    return TaleloomError(NO_ANSWER)
