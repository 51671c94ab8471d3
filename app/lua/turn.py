"""One turn with scripts: inmod, the passage with genmod at each token, and outmod."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

from taleloom.app.context.build import Context, build_context
from taleloom.app.context.excerpt import Excerpt
from taleloom.app.context.lore import fired
from taleloom.app.generation.request import Passage, Request, Turn
from taleloom.app.lua.answers import Answers
from taleloom.app.lua.files import parse_header, read_source
from taleloom.app.lua.host import Host
from taleloom.app.lua.kobold_settings import read_setting
from taleloom.app.lua.logits import LogitEdits
from taleloom.app.lua.process import InterruptedScriptError, ScriptProcess
from taleloom.app.lua.scene import Scene
from taleloom.app.lua.script import Line, Script
from taleloom.app.lua.vocabulary import backend_kind, context_limit, tokenizer_for
from taleloom.app.lua.world import World
from taleloom.app.models import LoadedModel
from taleloom.app.settings import Writing
from taleloom.app.writing import formatting
from taleloom.app.writing.tasks import continuation
from taleloom.backends.errors import TaleloomError

Build = Callable[[Excerpt, Writing, int], tuple[Request, Context]]
"""Makes the request, given a context limit."""

LEAST_CONTEXT = 64  # tokens beside the passage, however low a script sets `tknmax`
MEGABYTE = 2**20


@dataclass(frozen=True)
class Outcome:
    world: World
    outputs: list[str]
    rewritten: bool  # they are not the text that was streamed
    restart: int | None  # the output to go on from, counted from 1; 0 for the writer's pick


class ScriptedTurn:
    """Call `begin`; write the request that it gives, if any; then call `finish`."""

    def __init__(
        self,
        host: Host,
        loaded: LoadedModel | None,
        scene: Scene,
        stopped: Callable[[], bool],
        build: Build | None = None,
    ) -> None:
        self.host, self.loaded, self.world = host, loaded, World(scene)
        self.has_logits = backend_kind(loaded) == "transformers"
        self.userscripts: list[Script] = []  # those that have been loaded
        self.phase = "load"
        self.stale = False  # the context must be built again
        self.generated: list[list[int]] = []
        self.context: Context | None = None
        self._stopped, self._build = stopped, build or self._continuation
        self._count: int | None = None
        self._texts: list[str] = []
        self._step: Turn | None = None
        self._tokens_edited = False
        self._fired: set[int] = set()
        self._settings_version = -1
        self._warned: set[Script] = set()

    @property
    def count(self) -> int:
        return self._count or self.world.settings.count

    @property
    def outputs(self) -> list[str]:
        return [self.world.read(("output", i, ""), text) for i, text in enumerate(self._texts)]

    @property
    def may_rewrite(self) -> bool:
        """Whether the outputs can differ from the streamed text."""
        scripts = self.host.everyone
        hooked = any(script.has.get(hook) for script in scripts for hook in ["genmod", "outmod"])
        formatted = self._setting("rmblln") or self._setting("rmspch")
        return hooked or formatted or self.world.settings.ending == "trim"

    def load(self) -> None:
        """Runs the top level of each script that is not running."""
        for script in self.host.everyone:
            script.seconds, script.tokens = {}, 0
            if not script.process and not script.failure:
                self.call(script, "load")
        self.userscripts = [script for script in self.host.scripts if script.header]
        self.world.version += 1

    def begin(self, most_alternatives: int | None = None) -> Request | None:
        self.load()
        self._run("inmod")
        world = self.world
        world.submit()
        self._count = min(self.count, most_alternatives or self.count)
        is_first = not world.scene.chunks and bool(world.submission)
        skipped = world.read(("turn", "", "halt"), False) or (
            is_first and self._setting("nopromptgen")
        )
        if skipped or not self.loaded or not world.settings.tokens or self._stopped():
            return None
        request, self.context = self._request("")
        self.stale, self._settings_version = False, world.version
        has_genmod = any(script.has.get("genmod") for script in self.host.everyone)
        if self.has_logits and (
            (has_genmod and self.host.settings.genmod) or self._setting("dynamicscan")
        ):
            request = replace(request, hooks=[*request.hooks, self._genmod])
        return request

    def finish(self, passages: list[Passage]) -> Outcome:
        passages = passages or [Passage(index) for index in range(self.count)]
        streamed = self._texts = [passage.text for passage in passages]
        if self.loaded and self.has_logits:
            width, end = max(len(p.tokens) for p in passages), self.loaded.model.tokenizer.eos_ids
            padding = [min(end, default=0)]
            self.generated = [p.tokens + padding * (width - len(p.tokens)) for p in passages]
        self._run("outmod")
        outputs = [self._formatted(text) for text in self.outputs]
        restart = None if self._stopped() else self.world.read(("turn", "", "restart"), None)
        return Outcome(self.world, outputs, self._tokens_edited or outputs != streamed, restart)

    def call(self, script: Script, hook: str) -> None:
        """A script that fails is switched off, and what it changed in this turn is undone."""
        if hook != "load" and (
            not script.process or (hook == "genmod" and not script.has["genmod"])
        ):
            return
        step = self._step
        edits = LogitEdits(step, len(tokenizer_for(self.loaded).pieces)) if step else None
        try:
            order = self._order(hook, edits) | (self._start(script) if hook == "load" else {})
            assert script.process
            start, answers = time.perf_counter(), Answers(self, script, edits)
            seconds = self.host.settings.hook_seconds
            script.has = script.process.call(order, seconds, self._stopped, answers)
            script.seconds[hook] = script.seconds.get(hook, 0) + time.perf_counter() - start
            script.tokens += hook == "genmod"
        except TaleloomError as error:
            script.close()
            if not isinstance(error, InterruptedScriptError):
                script.failure = str(error)
            if edits:
                edits.discard()
            self.world.roll_back(script)
            self.host.world_info.look_again()
            self.stale = True
            self.host.log(Line(script.path.name, "error", str(error)))
        except BaseException:
            script.close()
            raise

    def context_text(self, scanned: str, narrowed: Callable[[Excerpt], Excerpt]) -> str:
        tokenizer, room = tokenizer_for(self.loaded), self.world.settings.most_tokens
        excerpt = narrowed(self._excerpt(scanned))
        return build_context(tokenizer, excerpt, self._limit(), room).text

    def is_first_warning(self, script: Script) -> bool:
        first = script not in self._warned
        self._warned.add(script)
        return first

    def _run(self, phase: str) -> None:
        self.phase = phase
        self.world.version += phase != "genmod"
        if self.host.core and self.host.core.process:
            self.call(self.host.core, phase)
        else:
            for script in self.userscripts[:: -1 if phase == "inmod" else 1]:
                self.call(script, phase)

    def _genmod(self, step: Turn) -> None:
        self._step, before = step, list(step.generated)
        try:
            if self.host.settings.genmod:
                self._run("genmod")
        finally:
            self._step = None
        if step.generated != before:
            self._tokens_edited = self.stale = True
        if self.world.version != self._settings_version:
            self._settings_version, step.settings = self.world.version, self._settings()
        if self.stale or self._setting("dynamicscan"):
            pieces = tokenizer_for(self.loaded).pieces
            rows = (b"".join(pieces[token] for token in row) for row in step.generated)
            text = b"\n".join(rows).decode(errors="replace")
            newly = {
                hash(entry) for entry, _ in fired(self.world.lore.values(), text)
            } - self._fired
            if self.stale or newly:
                self.stale, self._fired = False, self._fired | newly
                step.prompt = self._request(text)[0].prompt

    def _start(self, script: Script) -> dict[str, Any]:
        source = read_source(script.path)
        script.header = parse_header(script.path.name, source)
        width = self.loaded.model.vocabulary_size if self.loaded and self.has_logits else 1
        memory = self.host.settings.script_megabytes * MEGABYTE
        script.process = ScriptProcess(script.path.name, width, memory)
        return {"source": source, "filename": script.path.name, "is_core": script.is_core}

    def _order(self, hook: str, edits: LogitEdits | None) -> dict[str, Any]:
        """What a script needs to know for most calls, so that it need not ask."""
        return {
            "hook": hook,
            "phase": self.phase,
            "turn": self.host.turns,
            "version": f"{self.host.turns}.{self.world.version}",
            "rows": edits.rows if edits else 0,
            "cols": edits.cols if edits else 0,
            "generated_cols": len(edits.turn.generated[0]) if edits else 0,
            "has_generated": self.has_logits and self.phase in ("genmod", "outmod"),
            "outputs": len(self._texts),
        }

    def _setting(self, name: str) -> Any:
        return read_setting(self.world, name, context_limit(self.loaded))

    def _settings(self) -> Writing:
        """outmod sees a passage before it is trimmed, so the loop must not trim it."""
        settings, world = self.world.settings, self.world
        rules: dict[str, Any] = {
            kind: (*getattr(settings, kind), *world.written("rules", kind))
            for kind in ["ban", "bias", "stop"]
        }
        ending = "cut" if settings.ending == "trim" else settings.ending
        return replace(settings, count=self.count, ending=ending, **rules)

    def _limit(self) -> int:
        least = self.world.settings.most_tokens + LEAST_CONTEXT
        return int(min(max(self._setting("tknmax"), least), context_limit(self.loaded)))

    def _excerpt(self, scanned: str) -> Excerpt:
        keep_prompt = self._setting("useprompt") and len(self.world.chunks) > 1
        return replace(self.world.excerpt(self._limit(), keep_prompt), also_scanned=scanned)

    def _request(self, scanned: str) -> tuple[Request, Context]:
        return self._build(self._excerpt(scanned), self._settings(), self._limit())

    def _continuation(
        self, excerpt: Excerpt, settings: Writing, limit: int
    ) -> tuple[Request, Context]:
        assert self.loaded
        return continuation(self.loaded.model, excerpt, settings, limit=limit)

    def _formatted(self, text: str) -> str:
        if self.world.settings.ending == "trim":
            text = formatting.trim_unfinished_sentence(text)
        if self._setting("rmblln"):
            text = formatting.drop_blank_lines(text)
        if self._setting("rmspch"):
            text = formatting.drop_special_characters(text, "<>" * self._setting("adventure"))
        return text


@contextmanager
def scripted_turn(
    host: Host,
    loaded: LoadedModel | None,
    scene: Scene,
    stopped: Callable[[], bool],
    build: Build | None = None,
) -> Iterator[ScriptedTurn]:
    with host.reserved(loaded, stopped):
        yield ScriptedTurn(host, loaded, scene, stopped, build)
