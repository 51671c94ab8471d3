"""One request under way: a thread takes its events from the batch, and the loop sends them."""

import asyncio
import json
import logging
import math
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, replace
from typing import Any

from fastapi.responses import StreamingResponse
from starlette.types import Receive

from taleloom.app.generation.considered import Considered
from taleloom.app.generation.request import Finish, Stopper, Written
from taleloom.app.generation.stoppers import StopButton
from taleloom.app.models import LoadedModel
from taleloom.backends.errors import TaleloomError
from taleloom.ui.http.prompts import Order
from taleloom.ui.http.refusals import Refusal

Prepare = Callable[[LoadedModel], Order]
LEAST_CHANCE = 5e-5  # chances are rounded to four places
STREAM_DOCS: dict[int | str, dict[str, Any]] = {200: {"content": {"text/event-stream": {}}}}


@dataclass
class Usage:
    prompt_tokens: int = 0
    reused_tokens: int = 0
    tokens: int = 0  # of all alternatives
    reading_seconds: float = 0
    writing_seconds: float = 0


class Reply:
    """Its thread never waits for the client, so a slow reader holds no page and nobody up."""

    def __init__(self, label: str, client: object, streamed: bool, receive: Receive) -> None:
        self.label, self.client, self.button = label, client, StopButton()
        self.count, self.usage = 0, Usage()
        self.failure: Refusal | None = None
        self._written: dict[int, list[Written]] = defaultdict(list)
        self._streamed = streamed
        self._loop = asyncio.get_running_loop()
        self._begun = asyncio.Event()
        self._news: asyncio.Queue[Written | None] = asyncio.Queue()
        self._watch = self._loop.create_task(self._stop_on_disconnect(receive))

    def text(self, index: int) -> str:
        return "".join(written.text for written in self._written[index])

    def considered(self, index: int) -> list[Considered]:
        return [token for written in self._written[index] for token in written.considered]

    def finish(self, index: int) -> str | None:
        return finish_reason(self._written[index][-1].finish)

    async def ready(self) -> None:
        """Waits until a stream can begin, or else until the whole reply is written."""
        await self._begun.wait()
        if self.failure and not (self._streamed and self.count):
            raise Refusal(self.failure.status, self.failure.kind, str(self.failure))

    async def pieces(self) -> AsyncIterator[Written]:
        """After the last of them, `failure` says whether anything went wrong."""
        while written := await self._news.get():
            yield written

    def write(self, loaded: LoadedModel, prepare: Prepare) -> None:
        """Runs on a thread of its own. It keeps no exception, since one would keep the model."""
        try:
            self._write(loaded, prepare(loaded))
        except Refusal as refusal:
            self.failure = Refusal(refusal.status, refusal.kind, str(refusal))
        except TaleloomError as error:
            status, kind = (500, "generation_failed") if self.count else (400, "bad_input")
            self.failure = Refusal(status, kind, str(error))
        except Exception as error:  # whatever broke, the client must hear of it
            logging.getLogger(__name__).exception("A request failed.")
            self.failure = Refusal(500, "generation_failed", f"Something went wrong: {error!r}")

    def end(self) -> None:
        self._watch.cancel()
        self._begun.set()
        self._news.put_nowait(None)

    def _write(self, loaded: LoadedModel, order: Order) -> None:
        request = order.build(order.excerpt, order.settings)
        stoppers: list[Stopper] = [*request.stoppers, *order.stoppers, self.button]
        request = replace(request, stoppers=stoppers, explained=order.explained)
        usage, start = self.usage, time.perf_counter()
        with loaded.batch.run(request) as (work, events):
            self.count, usage.prompt_tokens = len(work.passages), len(work.request.prompt.tokens)
            if self._streamed:
                self._loop.call_soon_threadsafe(self._begun.set)
            for event in events:
                if isinstance(event, Written):
                    usage.reading_seconds = usage.reading_seconds or time.perf_counter() - start
                    self._written[event.index].append(event)
                    if self._streamed:
                        self._loop.call_soon_threadsafe(self._news.put_nowait, event)
        usage.tokens, usage.reused_tokens = work.token_count, work.reused_tokens
        usage.writing_seconds = time.perf_counter() - start - usage.reading_seconds

    async def _stop_on_disconnect(self, receive: Receive) -> None:
        while (await receive())["type"] != "http.disconnect":
            pass
        self.button.press()


def finish_reason(finish: Finish | None) -> str | None:
    return finish and ("length" if finish in {"length", "full"} else "stop")


def log_chance(chance: float) -> float:
    return math.log(max(chance, LEAST_CHANCE))


def logprobs(tokens: list[Considered], others: int) -> dict[str, Any]:
    """In the shape of OpenAI's chat completions, which KoboldCpp uses too."""

    def entry(text: str, chance: float) -> dict[str, Any]:
        return {"token": text, "logprob": log_chance(chance), "bytes": list(text.encode())}

    content = [
        entry(token.text, token.chance)
        | {"top_logprobs": [entry(*other) for other in token.others[:others]]}
        for token in tokens
    ]
    return {"content": content}


def data_line(value: object) -> str:
    """In ASCII, so that no client can find a line break in it."""
    return f"data: {json.dumps(value)}\n\n"


def event_stream(events: AsyncIterator[str]) -> StreamingResponse:
    headers = {"Cache-Control": "no-cache", "Connection": "close", "X-Accel-Buffering": "no"}
    return StreamingResponse(events, headers={"Content-Type": "text/event-stream", **headers})
