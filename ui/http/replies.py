"""One request under way: a thread takes its events from the batch, and the loop sends them."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import NamedTuple

from starlette.types import Receive

from taleloom.app.generation.batch import Work
from taleloom.app.generation.probabilities import TokenProbabilities
from taleloom.app.generation.request import Finish, Written
from taleloom.app.generation.stoppers import StopButton
from taleloom.app.lua.host import Host
from taleloom.app.models.loading import LoadedModel
from taleloom.app.turn.events import Events, Finished, Started
from taleloom.app.turn.turn import Turn
from taleloom.backends.system.errors import Cancelled, TaleloomError
from taleloom.ui.http.prompts import ClientRequest
from taleloom.ui.http.refusals import Refusal
from taleloom.ui.http.wire import finish_reason

MOST_RESTARTS = 32
LAST_STEP_SECONDS = 2  # that a closing server waits; a large model's step can take far longer

Prepare = Callable[[LoadedModel], ClientRequest]


class Piece(NamedTuple):
    """Text that has been added to one alternative, and why that ended, if it has."""

    alternative: int
    text: str
    finish: Finish | None
    considered: list[TokenProbabilities]


@dataclass
class Usage:
    """The tokens and the time that a reply has taken."""

    prompt_tokens: int = 0
    reused_tokens: int = 0
    tokens: int = 0  # of all alternatives
    reading_seconds: float = 0
    writing_seconds: float = 0
    drafted: int = 0  # tokens that were guessed ahead
    accepted: int = 0  # guesses that were right

    def add(self, work: Work, reading_seconds: float, writing_seconds: float) -> None:
        """Counts one more turn, of which a reply has several if a script restarts it."""
        self.prompt_tokens += len(work.request.prompt.tokens)
        self.reused_tokens += work.reused_tokens
        drafted, accepted = work.guesses
        self.drafted += drafted
        self.accepted += accepted
        self.tokens += work.token_count
        self.reading_seconds += reading_seconds
        self.writing_seconds += writing_seconds


class Reply:
    """The answer to one request, which a thread writes while the event loop sends it.

    The thread never waits for the client, so a slow reader holds no page and holds nobody up.
    """

    def __init__(self, label: str, client: object, streamed: bool, receive: Receive) -> None:
        self.label = label
        self.client = client
        self.button = StopButton()
        self.count = 0
        self.usage = Usage()
        self.is_explained = False
        self.failure: Refusal | None = None
        self._written: dict[int, list[Piece]] = defaultdict(list)
        self._streamed = streamed
        self._loop = asyncio.get_running_loop()
        self._begun = asyncio.Event()
        self._news: asyncio.Queue[Piece | None] = asyncio.Queue()
        self._watch = self._loop.create_task(self._stop_on_disconnect(receive))

    def text(self, index: int) -> str:
        """Gives what one alternative has written so far."""
        return "".join(written.text for written in self._written[index])

    def considered(self, index: int) -> list[TokenProbabilities]:
        """Gives an alternative's tokens with their chances.

        They spell the whole text, since mikupad reads nothing else. What is left of a token that a
        stop text cut, or what a script wrote, counts as certain.
        """
        tokens = [token for written in self._written[index] for token in written.considered]
        spelled_length = sum(len(token.text) for token in tokens)
        if rest := self.text(index)[spelled_length:]:
            tokens.append(TokenProbabilities(rest, chance=1, others=[]))
        return tokens

    def finish(self, index: int) -> str | None:
        """Gives an alternative's `finish_reason`, or None while it is being written."""
        pieces = self._written[index]
        return finish_reason(pieces[-1].finish) if pieces else None

    async def ready(self) -> None:
        """Waits until a stream can begin, or else until the whole reply is written."""
        await self._begun.wait()
        if self.failure and not (self._streamed and self.count):
            raise Refusal(self.failure.status, self.failure.kind, str(self.failure))

    async def pieces(self) -> AsyncIterator[Piece]:
        """Yields the pieces as they are written. Afterwards, `failure` holds any error."""
        while written := await self._news.get():
            yield written
            await asyncio.sleep(0)  # or a backlog would hide that the client has left

    def write(self, loaded: LoadedModel, prepare: Prepare, scripts: Host | None) -> None:
        """Runs the request to its end on the calling thread, and notes any error in `failure`.

        It keeps no exception that was raised, since its traceback would keep the model.
        """
        try:
            asked = prepare(loaded)
            self.is_explained = asked.explained
            turn = Turn(
                loaded,
                host=scripts,
                button=self.button,
                stoppers=asked.stoppers,
                build=asked.build,
                explained=asked.explained,
                most_restarts=MOST_RESTARTS,
            )
            with closing(turn.continue_prompt(asked.excerpt, asked.settings)) as events:
                self._follow(events, turn.is_scripted)
        except Cancelled:  # while it waited for the scripts
            self.count = 1
            self._add(Piece(alternative=0, text="", finish="stopped", considered=[]))
        except Refusal as refusal:
            self.failure = Refusal(refusal.status, refusal.kind, str(refusal))
        except TaleloomError as error:
            if self.count:  # writing had begun
                self.failure = Refusal(500, "generation_failed", str(error))
            else:
                self.failure = Refusal(400, "bad_input", str(error))
        except Exception as error:  # whatever broke, the client must hear of it
            logging.getLogger(__name__).exception("A request failed.")
            self.failure = Refusal(500, "generation_failed", f"Something went wrong: {error!r}")

    def end(self) -> None:
        """Wakes whatever waits for the reply, and ends its stream."""
        self._watch.cancel()
        self._begun.set()
        self._news.put_nowait(None)

    def close(self) -> None:
        """Makes the reply end soon with the text that it has. Any thread may call it."""
        self.button.press()
        self._on_loop(self._loop.call_later, LAST_STEP_SECONDS, self._end_early)

    def _end_early(self) -> None:
        """Marks every unfinished alternative as stopped, without waiting for the model."""
        self.count = self.count or 1
        for index in range(self.count):
            if not self.finish(index):
                last = Piece(index, text="", finish="stopped", considered=[])
                self._written[index].append(last)
                self._news.put_nowait(last)
        self.end()

    def _on_loop(self, call: Callable[..., object], *arguments: object) -> None:
        """Has the event loop make a call, from any thread."""
        with suppress(RuntimeError):  # the server has closed, and nobody is left to tell
            self._loop.call_soon_threadsafe(call, *arguments)

    def _follow(self, events: Events, scripted: bool) -> None:
        """Turns the events of a turn into pieces, and counts its usage.

        Only scripts know if a passage is the last, so with them every finish waits.
        """
        kept = ""  # by the earlier turns of a chain of restarts
        for event in events:
            if isinstance(event, Started):
                started = event
                first_at = 0.0
                last_at = 0.0
                can_stream = not event.may_rewrite and event.count == 1 and kept == self.text(0)
                self.count = event.count
                if self._streamed:
                    self._on_loop(self._begun.set)
            elif isinstance(event, Written):
                last_at = time.perf_counter()
                first_at = first_at or last_at
                if not scripted or (can_stream and event.text):
                    finish = None if scripted else event.finish
                    self._add(Piece(event.index, event.text, finish, event.considered))
            elif isinstance(event, Finished):
                if started.work:
                    self.usage.add(started.work, first_at - started.at, last_at - first_at)
                if event.restart is not None:
                    kept += event.restart
                elif scripted:
                    for index, passage in enumerate(event.passages):
                        whole = kept + passage.text
                        unsent = whole[len(self.text(index)) :]
                        self._add(Piece(index, unsent, passage.finish, considered=[]))

    def _add(self, piece: Piece) -> None:
        """Records a piece, and passes it on if the reply is streamed."""
        self._written[piece.alternative].append(piece)
        if self._streamed:
            self._on_loop(self._news.put_nowait, piece)

    async def _stop_on_disconnect(self, receive: Receive) -> None:
        """Waits for the client to leave, and then stops the writing."""
        while (await receive())["type"] != "http.disconnect":
            pass
        self.button.press()
