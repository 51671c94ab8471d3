"""The model's half of a turn: scripts, the request and its passages. Any thread may run it."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from taleloom.app.context.assembly import Context
from taleloom.app.context.excerpt import Excerpt
from taleloom.app.generation.request import Completion, Request, Stopper, Verdict
from taleloom.app.generation.stoppers import StopButton
from taleloom.app.lua.hooks import scripted_turn
from taleloom.app.lua.host import Host
from taleloom.app.lua.snapshot import StorySnapshot, snapshot_of_prompt
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.turn import choosing
from taleloom.app.turn.ahead import WritingAhead
from taleloom.app.turn.disk_cache import restore_context
from taleloom.app.turn.events import Event, Events, Finished, Started
from taleloom.app.turn.fitting import for_model
from taleloom.app.writing.passage.tasks import Build, TaskInput, request_for, write_at
from taleloom.backends.system.errors import TaleloomError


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
        loaded = self._model
        is_single = request.settings.count == 1
        all_to_the_end = replace(self, only=None)
        if asked.task.bridges and not loaded.server:
            write = partial(replace(all_to_the_end, explained=False).answer, context=context)
            yield from choosing.best_bridges(write, request, asked, loaded, self.is_stopped)
        elif asked.task.share and is_single and not loaded.follows_plans:
            write = partial(all_to_the_end.answer, context=context)
            yield from choosing.best_attempt(write, request, asked, self.is_stopped)
        elif asked.task.kind == "write" and asked.excerpt.own_words and not is_single:
            yield from choosing.in_order(partial(self.answer, context=context), request, asked)
        else:
            yield from self.answer(request, context)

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
