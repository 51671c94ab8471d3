"""Writes several passages for one command, and chooses among them."""

from collections import defaultdict
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import replace
from operator import itemgetter

from taleloom.app.generation.probabilities import TokenProbabilities
from taleloom.app.generation.request import Completion, Reading, Request, Written
from taleloom.app.models.loading import LoadedModel
from taleloom.app.turn.events import Event, Events, Finished, Started
from taleloom.app.writing.directing.attempts import BARELY_TOLD, ROUNDS, Attempts
from taleloom.app.writing.directing.bridging import CANDIDATES, ranked
from taleloom.app.writing.passage.promise import by_promise
from taleloom.app.writing.passage.tasks import TaskInput

Write = Callable[[Request], Events]
Considered = dict[int, list[TokenProbabilities]]  # for each alternative


def best_bridges(
    write: Write,
    request: Request,
    asked: TaskInput,
    loaded: LoadedModel,
    stopped: Callable[[], bool],
) -> Events:
    """Writes more bridges than were asked for out of sight, and then shows the best."""
    count = request.settings.count
    many = replace(request, settings=replace(request.settings, count=max(count, CANDIDATES)))
    passages, _ = yield from _unseen(write, many, count)
    is_inline = not (asked.task.opening or asked.excerpt.text.endswith("\n"))
    gap = " " if is_inline and not asked.task.closing else "\n\n"
    with loaded.batch.alone():
        best = ranked(loaded.local, asked.excerpt, gap, passages, stopped)[:count]
    for passage in best:
        passage.text = passage.text.rstrip()
        yield Written(request, passage.index, passage.text, passage.finish, [])
    yield Finished(best)


def best_attempt(
    write: Write, request: Request, asked: TaskInput, stopped: Callable[[], bool]
) -> Events:
    """Tries a beat of a draft several ways out of sight, and shows the one that tells it."""
    attempts = Attempts(request, asked.excerpt)
    scored = []
    for round_ in range(ROUNDS):
        passages, considered = yield from _unseen(write, attempts.request(round_), count=1)
        scored += [(attempts.score(each), each, considered[each.index]) for each in passages]
        score, best, tokens = max(scored, key=itemgetter(0))
        if score >= BARELY_TOLD or stopped():
            break
    yield Written(request, 0, best.text, best.finish, tokens)
    yield Finished([replace(best, index=0)])


def in_order(write: Write, request: Request, asked: TaskInput) -> Events:
    """Writes several alternatives in sight, and ends with them in the order of their promise."""
    considered: Considered = defaultdict(list)
    with closing(write(request)) as events:
        for event in events:
            if isinstance(event, Started):
                yield replace(event, may_rewrite=True)
            elif isinstance(event, Finished):
                yield Finished(by_promise(asked.excerpt, event.passages, considered))
            else:
                if isinstance(event, Written):
                    considered[event.index] += event.considered
                yield event


def _unseen(
    write: Write, request: Request, count: int
) -> Generator[Event, None, tuple[list[Completion], Considered]]:
    """Writes a request's passages out of sight, for a writer who expects so many."""
    considered: Considered = defaultdict(list)
    with closing(write(request)) as events:
        for event in events:
            if isinstance(event, Started):
                yield replace(event, count=count, may_rewrite=True, is_unseen=True)
            elif isinstance(event, Finished):
                passages = event.passages
            elif isinstance(event, Reading):
                yield event
            else:
                considered[event.index] += event.considered
                yield Written(request, index=0, text="", finish=None, considered=[])
    return passages, considered
