"""The model's half of a turn: scripts, the request and its passages. Any thread may run it."""

import time
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import Path

from taleloom.app.context.assembly import Context
from taleloom.app.context.excerpt import Excerpt
from taleloom.app.generation.batch import Work
from taleloom.app.generation.probabilities import TokenProbabilities
from taleloom.app.generation.request import Completion, Reading, Request, Stopper, Verdict, Written
from taleloom.app.generation.stoppers import StopButton
from taleloom.app.lua.hooks import Outcome, scripted_turn
from taleloom.app.lua.host import Host
from taleloom.app.lua.snapshot import StorySnapshot, snapshot_of_prompt
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.turn.ahead import WritingAhead
from taleloom.app.turn.disk_cache import restore_context
from taleloom.app.turn.fitting import for_model
from taleloom.app.writing.directing.attempts import BARELY_TOLD, ROUNDS, Attempts
from taleloom.app.writing.directing.bridging import CANDIDATES, ranked
from taleloom.app.writing.passage.promise import by_promise
from taleloom.app.writing.passage.tasks import Build, TaskInput, request_for, write_at
from taleloom.backends.system.errors import TaleloomError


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
Considered = dict[int, list[TokenProbabilities]]  # for each alternative


@dataclass
class Turn:
    """The model's half of a turn, which yields its events.

    They are `Started`, `Reading` and `Written`, then `Finished`, and again after a restart.
    """

    loaded: LoadedModel | None  # scripts can run without
    host: Host | None = None
    button: StopButton = field(default_factory=StopButton)
    stoppers: Sequence[Stopper] = ()
    build: Build | None = None  # in place of the usual context
    explained: bool = False
    most_alternatives: int | None = None
    most_restarts: int | None = None
    only: int | None = None  # the alternative that has been picked; the others stop
    story_path: Path | None = None  # whose saved contexts may spare it some reading
    ahead: WritingAhead | None = None

    @property
    def is_scripted(self) -> bool:
        """Whether any script takes part."""
        return bool(self.host and self.host.active)

    def is_stopped(self) -> bool:
        """Tells whether Stop has been pressed."""
        return self.button.pressed

    def run(self, asked: TaskInput, snapshot: StorySnapshot | None = None) -> Events:
        """Carries out a task. Scripts take part if they are given a snapshot of the story."""
        if snapshot:
            yield from self.run_scripts(snapshot, self.is_stopped)
            return
        context: Context | None
        if self.build and asked.task.kind == "write":
            limit = self._model.model.context_limit
            request, context = self.build(asked.excerpt, asked.settings, limit)
        else:
            request, context = request_for(self._model, asked)
        is_local = not self._model.server
        is_single = request.settings.count == 1
        if asked.task.bridges and is_local:
            yield from self._bridge(asked, request, context)
        elif asked.task.share and is_single and not self._model.follows_plans:
            yield from self._attempt(asked, request, context)
        elif asked.task.kind == "write" and asked.excerpt.own_words and not is_single:
            yield from self._order(asked, request, context)
        else:
            yield from self.answer(request, context)

    def _bridge(self, asked: TaskInput, request: Request, context: Context | None) -> Events:
        """Writes more bridges than were asked for out of sight, and then shows the best."""
        count = request.settings.count
        loaded = self._model
        many = replace(request, settings=replace(request.settings, count=max(count, CANDIDATES)))
        passages, _ = yield from replace(self, explained=False)._unseen(many, context, count)
        is_inline = not (asked.task.opening or asked.excerpt.text.endswith("\n"))
        gap = " " if is_inline and not asked.task.closing else "\n\n"
        with loaded.batch.alone():
            best = ranked(loaded.local, asked.excerpt, gap, passages, self.is_stopped)[:count]
        for passage in best:
            passage.text = passage.text.rstrip()
            yield Written(request, passage.index, passage.text, passage.finish, [])
        yield Finished(best)

    def _attempt(self, asked: TaskInput, request: Request, context: Context | None) -> Events:
        """Tries a beat of a draft several ways out of sight, and shows the one that tells it."""
        attempts = Attempts(request, asked.excerpt)
        scored = []
        for round_ in range(ROUNDS):
            passages, considered = yield from self._unseen(attempts.request(round_), context, 1)
            scored += [(attempts.score(each), each, considered[each.index]) for each in passages]
            score, best, tokens = max(scored, key=itemgetter(0))
            if score >= BARELY_TOLD or self.is_stopped():
                break
        yield Written(request, 0, best.text, best.finish, tokens)
        yield Finished([replace(best, index=0)])

    def _unseen(
        self, request: Request, context: Context | None, count: int
    ) -> Generator[Event, None, tuple[list[Completion], Considered]]:
        """Writes a request's passages out of sight, for a writer who expects so many."""
        considered: Considered = defaultdict(list)
        with closing(replace(self, only=None).answer(request, context)) as events:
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

    def _order(self, asked: TaskInput, request: Request, context: Context | None) -> Events:
        """Writes several alternatives in sight, and ends with them in the order of promise."""
        considered: Considered = defaultdict(list)
        with closing(self.answer(request, context)) as events:
            for event in events:
                if isinstance(event, Started):
                    yield replace(event, may_rewrite=True)
                elif isinstance(event, Finished):
                    yield Finished(by_promise(asked.excerpt, event.passages, considered))
                else:
                    if isinstance(event, Written):
                        considered[event.index] += event.considered
                    yield event

    def continue_prompt(self, excerpt: Excerpt, settings: GenerationSettings) -> Events:
        """Continues a prompt that belongs to no story, with the scripts if there are any."""
        if not self.is_scripted:
            yield from self.run(TaskInput(write_at(0), excerpt, "", settings))
            return
        snapshot = snapshot_of_prompt(excerpt, settings)
        restarts = list[str]()

        def stopped() -> bool:
            """Tells whether Stop was pressed, or the scripts have restarted too often."""
            return self.is_stopped() or len(restarts) == self.most_restarts

        while True:
            finished = yield from self.run_scripts(snapshot, stopped)
            if not finished.outcome or (kept := finished.restart) is None:
                return
            restarts.append(kept)
            snapshot = finished.outcome.edits.following(kept)

    def answer(self, request: Request, context: Context | None = None) -> Events:
        """Writes the passages of a request, without scripts."""
        passages = yield from self.generate(request, Started(request.settings.count, context))
        yield Finished(passages)

    def ask(self, request: Request) -> str | None:
        """Gives the text of one passage that does not go on the page, or None if it was stopped."""
        *_, finished = self.answer(request)
        assert isinstance(finished, Finished)
        return None if finished.passages[0].finish == "stopped" else finished.passages[0].text

    def run_scripts(
        self, snapshot: StorySnapshot, stopped: Callable[[], bool]
    ) -> Generator[Event, None, Finished]:
        """Runs the scripts' hooks around the model's writing."""
        assert self.host
        with scripted_turn(self.host, self.loaded, snapshot, stopped, self.build) as scripts:
            request = scripts.begin(self.most_alternatives)
            passages = list[Completion]()
            started = Started(scripts.count, scripts.context, scripts.may_rewrite)
            if request:
                passages = yield from self.generate(request, started)
            else:
                yield started
            outcome = scripts.finish(passages)
        finished = Finished(outcome.final_passages(passages), outcome)
        yield finished
        return finished

    def generate(
        self, request: Request, started: Started
    ) -> Generator[Event, None, list[Completion]]:
        """Has the batch write a request, or takes it over if it was written ahead."""
        own: list[Stopper] = [*self.stoppers, self.button, self._unpicked]
        request = replace(for_model(self._model, request), explained=self.explained)
        batch = self._model.batch
        ticket = self.ahead.take(batch, request, own) if self.ahead else None
        if not ticket:
            restore_context(self._model, self.story_path, request)
            ticket = batch.join(replace(request, stoppers=[*request.stoppers, *own]))
        with batch.follow(ticket) as (work, events):
            yield replace(started, work=work)
            yield from events
        return work.passages

    @property
    def _model(self) -> LoadedModel:
        """The open model, without which a turn is refused."""
        if not self.loaded:
            raise TaleloomError("No model is open.")
        return self.loaded

    def _unpicked(self, passage: Completion) -> Verdict | None:
        """Stops each alternative but the one that has been picked."""
        return None if self.only in (None, passage.index) else Verdict("stopped")
