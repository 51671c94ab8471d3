"""One turn with scripts: inmod, the passage with genmod at each token, and outmod."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from taleloom.app.context.assembly import Context
from taleloom.app.context.lore import fired
from taleloom.app.generation.request import Completion, HookStep, Request, padded_rows
from taleloom.app.lua.edits import HALT, RESTART, ScriptEdits
from taleloom.app.lua.files import parse_header, read_source
from taleloom.app.lua.host import Host
from taleloom.app.lua.logits import LogitEdits
from taleloom.app.lua.process import InterruptedScriptError, ScriptError, ScriptProcess
from taleloom.app.lua.prompting import Prompter
from taleloom.app.lua.script import Line, Script
from taleloom.app.lua.script_api import ScriptApi
from taleloom.app.lua.snapshot import StorySnapshot
from taleloom.app.lua.state import TurnState
from taleloom.app.lua.vocabulary import tokenizer_for
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.writing.passage.tasks import Build
from taleloom.backends.system.errors import TaleloomError

MEGABYTE = 2**20


@dataclass(frozen=True)
class Outcome:
    """What a scripted turn leaves: the scripts' edits, the outputs and any wish to restart."""

    edits: ScriptEdits
    outputs: list[str]
    rewritten: bool  # they are not the text that was streamed
    restart: int | None  # the output to go on from, counted from 1; 0 for the writer's pick

    def kept_index(self) -> int:
        """Gives the index of the output to go on from. If nobody can pick, it is the first."""
        number = max(self.restart or 1, 1)
        return min(number, len(self.outputs)) - 1

    def final_passages(self, passages: list[Completion]) -> list[Completion]:
        """Gives the passages with the text that the scripts left, and the model's own tokens."""
        passages = passages or [Completion(i, finish="halted") for i in range(len(self.outputs))]
        pairs = zip(passages, self.outputs, strict=True)
        return [replace(passage, text=text) for passage, text in pairs]


class ScriptedTurn(TurnState):
    """A turn that runs the scripts' hooks before, during and after the model's writing.

    Call `begin`, write the request that it gives, if any, and then call `finish`.
    """

    def __init__(
        self,
        host: Host,
        loaded: LoadedModel | None,
        snapshot: StorySnapshot,
        stopped: Callable[[], bool],
        build: Build | None = None,
    ) -> None:
        super().__init__(host, loaded, ScriptEdits(snapshot), build)
        self.context: Context | None = None
        self._stopped = stopped
        self._build = build
        self._step: HookStep | None = None
        self._tokens_edited = False
        self._fired: set[LoreEntry] = set()
        self._settings_version = -1

    @property
    def may_rewrite(self) -> bool:
        """Whether the outputs can differ from the streamed text."""
        return self.prompter.formats or self._any_script_has("rewrites")

    def load(self) -> None:
        """Runs the top level of each script that is not running."""
        for script in self.host.all_scripts:
            script.seconds = {}
            script.tokens = 0
            if not script.process and not script.failure:
                self.call(script, "load")
        self.userscripts = [script for script in self.host.scripts if script.header]
        self.edits.version += 1

    def begin(self, most_alternatives: int | None = None) -> Request | None:
        """Runs inmod, and gives the request to write, or None if nothing is to be written."""
        edits = self.edits
        host = self.host
        setting = self.prompter.setting
        if edits.snapshot.feedback is None:
            # They would take this turn for the restart that they asked for and did not get.
            for script in host.awaiting_restart:
                script.close()
        host.awaiting_restart = []
        self.load()
        self._run("inmod")
        edits.submit()
        self.prompter.fixed_count = min(self.count, most_alternatives or self.count)
        is_first = not edits.snapshot.chunks and bool(edits.submission)
        skipped = edits.read(HALT, False) or (is_first and setting("nopromptgen"))
        if skipped or not self.loaded or not edits.settings.tokens or self._stopped():
            return None
        request, self.context = self._request(scanned="")
        self.stale = False
        self._settings_version = edits.version
        has_genmod = host.settings.genmod and self._any_script_has("genmod")
        if self.has_logits and (has_genmod or setting("dynamicscan")):
            request = replace(request, hooks=[*request.hooks, self._genmod])
        return request

    def finish(self, passages: list[Completion]) -> Outcome:
        """Runs outmod on the written passages, formats them, and gives the turn's outcome."""
        passages = passages or [Completion(index) for index in range(self.count)]
        streamed = [passage.text for passage in passages]
        self._texts = streamed
        if self.loaded and self.has_logits:
            self.generated = padded_rows(passages, self.loaded.model.tokenizer.eos_ids)
        self._run("outmod")
        restart_place, _, _ = RESTART
        self.host.awaiting_restart = self.edits.authors(restart_place)
        outputs = [self.prompter.formatted(text) for text in self.outputs]
        restart = None if self._stopped() else self.edits.read(RESTART, None)
        if restart == 0 and not any(outputs):
            restart = 1  # there is nothing to pick from
        rewritten = self._tokens_edited or outputs != streamed
        return Outcome(self.edits, outputs, rewritten, restart)

    def check(self) -> None:
        """Runs the hook by which each userscript checks the book, in place of a turn."""
        self.load()
        self.phase = "check"
        for script in self.userscripts:
            self.call(script, "check")

    def call(self, script: Script, hook: str) -> None:
        """Runs one hook of a script, or its top level for "load". One that fails is undone."""
        if hook != "load" and not script.has.get(hook, bool(script.process)):
            return
        step = self._step
        logit_edits = LogitEdits(step, len(tokenizer_for(self.loaded).pieces)) if step else None
        try:
            order = self._order(hook, logit_edits)
            if hook == "load":
                order |= self._start(script)
            assert script.process
            start = time.perf_counter()
            api = ScriptApi(self, script, logit_edits)
            if logit_edits and script.has.get("read_logits"):  # it will again, and need not ask
                script.process.lend(logit_edits.turn.logits)
                order["lent"] = True
            seconds = self.host.settings.hook_seconds
            if script.is_core:  # its time includes that of the scripts that it calls
                seconds *= 1 + len(self.userscripts)
            script.has = script.process.call(order, seconds, self._stopped, api)
            script.seconds[hook] = script.seconds.get(hook, 0) + time.perf_counter() - start
            if hook == "genmod":
                script.tokens += 1
        except TaleloomError as error:
            if logit_edits:
                logit_edits.discard()
            self._fail(script, error)
        except BaseException:
            script.close()
            raise

    def _any_script_has(self, feature: str) -> bool:
        """Tells whether any script reported this, such as "genmod", at its last call."""
        return any(script.has.get(feature) for script in self.host.all_scripts)

    def _fail(self, script: Script, error: TaleloomError) -> None:
        """Switches a script off, undoes its edits and logs its error.

        A core that fails in a hook leaves its scripts' work half done, so theirs is undone too.
        """
        affects_all = script.is_core and self.phase != "load"
        for undone in self.host.all_scripts if affects_all else [script]:
            undone.close()
            self.edits.roll_back(undone)
        if not isinstance(error, InterruptedScriptError):
            script.failure = str(error)
        self.host.world_info.look_again()
        self.stale = True
        self.host.log(Line(script.path.name, "error", str(error)))

    def _request(self, scanned: str) -> tuple[Request, Context]:
        """Builds the request, failing any script whose edits leave the context no room."""
        while True:
            try:
                return self.prompter.request(self.prompter.excerpt(scanned))
            except TaleloomError as error:
                authors = self.edits.authors("notes", "settings", "stored", "rules")
                if not authors or not self._fits_without(authors):
                    raise
                suspects = (author for author in authors if self._fits_without([author]))
                culprit = next(suspects, authors[-1])
                self._fail(culprit, ScriptError(f"{culprit.path.name}: {error}"))

    def _fits_without(self, authors: list[Script]) -> bool:
        """Tells whether a request could be built if these scripts' edits were undone."""
        edits = copy(self.edits)
        for author in authors:
            edits.roll_back(author)
        prompter = Prompter(edits, self.loaded, self._build)
        try:
            prompter.request(prompter.excerpt())
        except TaleloomError:
            return False
        return True

    def _run(self, phase: str) -> None:
        """Runs a phase's hook in the core script, or else in each userscript (inmod backwards)."""
        self.phase = phase
        if phase != "genmod":
            self.edits.version += 1
        if self.host.core and self.host.core.process:
            self.call(self.host.core, phase)
        else:
            scripts = reversed(self.userscripts) if phase == "inmod" else self.userscripts
            for script in scripts:
                self.call(script, phase)

    def _genmod(self, step: HookStep) -> None:
        """Runs genmod before a token, and passes the scripts' changes on to the generation loop."""
        self._step = step
        before = list(step.generated)
        try:
            if self.host.settings.genmod:
                self._run("genmod")
        finally:
            self._step = None
        if step.generated != before:
            self._tokens_edited = True
            self.stale = True
        if self.edits.version != self._settings_version:
            step.settings = self.prompter.settings()
            self._settings_version = self.edits.version
        if self.stale or self.prompter.setting("dynamicscan"):
            self._refresh_prompt(step)

    def _refresh_prompt(self, step: HookStep) -> None:
        """Gives the step a new prompt if the old one is stale, or the text fires new lore."""
        pieces = tokenizer_for(self.loaded).pieces
        rows = (b"".join(pieces[token] for token in row) for row in step.generated)
        text = b"\n".join(rows).decode(errors="replace")
        entries = {entry for entry, _ in fired(self.edits.lore.values(), text)}
        if self.stale or not entries <= self._fired:
            request, _ = self._request(scanned=text)
            step.prompt = request.prompt
            self.stale = False
            self._fired |= entries

    def _start(self, script: Script) -> dict[str, Any]:
        """Reads a script and starts its process, and gives the fields of the order to load it."""
        source = read_source(script.path)
        script.header = parse_header(script.path.name, source)
        width = self.loaded.model.vocabulary_size if self.loaded and self.has_logits else 1
        memory = self.host.settings.script_megabytes * MEGABYTE
        script.process = ScriptProcess(script.path.name, width, memory)
        return {"source": source, "filename": script.path.name, "is_core": script.is_core}

    def _order(self, hook: str, logit_edits: LogitEdits | None) -> dict[str, Any]:
        """Makes the order to run a hook, with the facts that spare most calls any question."""
        return {
            "hook": hook,
            "phase": self.phase,
            "turn": self.host.turns,
            "version": f"{self.host.turns}.{self.edits.version}",
            "rows": logit_edits.rows if logit_edits else 0,
            "cols": logit_edits.cols if logit_edits else 0,
            "generated_cols": len(logit_edits.turn.generated[0]) if logit_edits else 0,
            "has_generated": self.has_logits and self.phase in ("genmod", "outmod"),
            "outputs": len(self._texts),
        }


@contextmanager
def scripted_turn(
    host: Host,
    loaded: LoadedModel | None,
    snapshot: StorySnapshot,
    stopped: Callable[[], bool],
    build: Build | None = None,
) -> Iterator[ScriptedTurn]:
    """Waits for the host's scripts, and holds them for the turn that it gives."""
    with host.reserved(loaded, stopped):
        yield ScriptedTurn(host, loaded, snapshot, stopped=stopped, build=build)
