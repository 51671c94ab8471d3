"""Shows a turn in the terminal."""

import sys
from contextlib import ExitStack, closing
from dataclasses import replace

from taleloom.app.context.assembly import Context
from taleloom.app.context.builder import UNSEEN
from taleloom.app.generation.batch import Work
from taleloom.app.generation.request import EARLY_ENDS, Reading, Request, Written
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.settings.presets import with_preset
from taleloom.app.story.story import Story
from taleloom.app.turn.events import Events, Finished, Started
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.asking.answers import instruction_warning
from taleloom.ui.cli.options import Given
from taleloom.ui.cli.output import progress_bar, report


def chosen_settings(
    story: Story | None, preset: str | None, given: Given, raw: bool = False
) -> GenerationSettings:
    """Gives the settings for a run: the story's, overruled by the preset and then by the flags."""
    settings = story.settings if story else GenerationSettings()
    if raw:
        settings = replace(settings, **GenerationSettings.switched_off(), framing="plain")
        settings = replace(settings, ban_worn_phrases=False, voice=False)
    return replace(with_preset(settings, preset) if preset else settings, **given)


def warn_if_weak(loaded: LoadedModel) -> None:
    """Says on standard error if the model is too weak to follow instructions."""
    if warning := instruction_warning(loaded):
        print(warning, file=sys.stderr)


def warn_of_pictures(built: Context | None) -> None:
    """Says on standard error which pictures of a context the model does not see."""
    if built and built.unseen_pictures:
        print(UNSEEN, file=sys.stderr)
    if built and (count := sum(part.kind == "picture" for part in built.left_out)):
        print(f"Pictures too far back for the context to hold: {count}.", file=sys.stderr)


class Printer:
    """Prints a turn's passages and its progress.

    The first alternative streams, unless a script may rewrite it. The others follow it.
    """

    def __init__(self, turn: Turn, as_json: bool) -> None:
        assert turn.loaded
        self._loaded = turn.loaded
        self._host = turn.host
        self._as_json = as_json
        self._work: Work | None = None
        self._kept = ""  # by the earlier turns of a chain of restarts
        self._streamed = False
        self._may_stream = False

    def show(self, events: Events) -> None:
        """Runs a turn to its end, and prints its passages or its JSON."""
        finished = self.follow(events)
        first, *others = (passage.text for passage in finished.passages)
        self._print("\n\n* * *\n\n".join(["" if self._streamed else first, *others]) + "\n")
        if self._as_json:
            drafted, accepted = self._work.guesses if self._work else (0, 0)
            result = {
                "passages": [
                    {"text": self._kept + p.text, "tokens": p.tokens, "finish": p.finish}
                    for p in finished.passages
                ],
                "prompt_tokens": len(self._work.request.prompt.tokens) if self._work else 0,
                "reused_tokens": self._work.reused_tokens if self._work else 0,
                "drafted": drafted,
                "accepted": accepted,
                "backend": self._loaded.plan.backend,
            }
            if finished.outcome and self._host:
                result["script_errors"] = [s.failure for s in self._host.all_scripts if s.failure]
            report(result, as_json=True)

    def follow(self, events: Events) -> Finished:
        """Runs a turn to its end, showing its progress and streaming its first alternative."""
        with closing(events), ExitStack() as reading:
            for event in events:
                if isinstance(event, Started):
                    self._start(event)
                    progress = reading.enter_context(progress_bar())
                elif isinstance(event, Reading):
                    if event.done < event.total:
                        progress("Reading", event.done, event.total)
                elif isinstance(event, Written):
                    reading.close()
                    self.stream(event)
                else:
                    reading.close()
                    finished = event
                    for finish in EARLY_ENDS.keys() & {p.finish for p in event.passages}:
                        print(EARLY_ENDS[finish], file=sys.stderr)
                    if event.restart is not None:
                        self._print("" if self._streamed else event.restart)
                        self._kept = self._kept + event.restart
                        self._streamed = False
        return finished

    def stream(self, written: Written) -> None:
        """Prints newly written text, if it is of the alternative that streams."""
        if written.index == 0 and self._may_stream:
            self._streamed = True
            self._print(written.text)

    def _start(self, started: Started) -> None:
        """Notes a request's beginning, and warns of what the model cannot do for it."""
        self._work = started.work or self._work
        self._may_stream = not started.may_rewrite
        warn_of_pictures(started.context)
        if started.work:
            for reason in self._loaded.ignored(started.work.request.settings):
                print(reason, file=sys.stderr)

    def _print(self, text: str) -> None:
        """Prints text at once, unless the command is to print JSON."""
        if not self._as_json:
            print(text, end="", flush=True)


def ask(turn: Turn, request: Request) -> str:
    """Has the model answer a request, and gives the answer without printing it."""
    return Printer(turn, as_json=True).follow(turn.answer(request)).passages[0].text
