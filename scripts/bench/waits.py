"""How long a writer waits for the first token: after reopening a story, and through cuts."""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from bench.cases import WRITER, book, story_of
from bench.drafting import DRAFTER, with_drafter
from bench.workshop import ROOT
from taleloom.app.context.excerpt import keep_layout
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import GenerationSettings, Notes
from taleloom.app.story.story import Story
from taleloom.app.turn import commands
from taleloom.app.turn.events import Started
from taleloom.app.turn.idle import Expected, IdleWork
from taleloom.app.turn.story_turn import StoryTurn
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.passage.tasks import request_for, task_input, write_at

QUIET_SECONDS = 0.7  # before the window begins its idle work
NOTES = Notes(memory="Jim Hawkins tells of his voyage.", authors_note="A brisk sea story.")


def write(
    loaded: LoadedModel, story: Story, settings: GenerationSettings, idle: IdleWork, asked_at: float
) -> tuple[StoryTurn, float, float]:
    """As the window does. Gives the seconds to the first token, and those of each later one."""
    turn = Turn(loaded, explained=True, ahead=idle.ahead)
    whole, work, first = StoryTurn(turn, story, commands.write(story, settings)), None, 0.0
    whole.alternatives.pick(0)
    with closing(whole.alternatives):
        for event in whole.events():
            work = event.work if isinstance(event, Started) else work
            first = first or (time.perf_counter() if work and work.token_count else 0)
            whole.apply(event)
    assert work
    return whole, first - asked_at, (time.perf_counter() - first) / (work.token_count - 1)


def pause(
    loaded: LoadedModel, story: Story, idle: IdleWork, last: StoryTurn, seconds: float
) -> float:
    """Gives the moment when Write is pressed. Once the model is idle, the rest is skipped."""
    end, settings = time.perf_counter() + seconds - QUIET_SECONDS, last.asked.settings
    asked = task_input(story, write_at(story.length), settings, loaded.model.context_limit)
    built = request_for(loaded, asked)
    assert built[1]
    keep_layout(story, built[1].layout)
    expected = Expected(story.path, asked, last.retried)
    idle.prepare(loaded, expected, built, lambda: time.perf_counter() > end)
    return min(end, time.perf_counter())


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench/run waits", description=__doc__)
    parser.add_argument("--books", type=Path, default=ROOT.parent / "shared/books")
    parser.add_argument("--model", default=WRITER)
    parser.add_argument("--context-limit", type=int, default=4096)
    parser.add_argument("--passages", type=int, default=100)
    parser.add_argument("--tokens", type=int, default=GenerationSettings.tokens)
    parser.add_argument("--pause", type=float, default=10)
    given = parser.parse_args()
    settings = GenerationSettings(tokens=given.tokens, ending="cut")
    text = book(given.books, "treasure-island")
    with (
        tempfile.TemporaryDirectory() as home,
        story_of(text[: text.index("\n", 120_000)]) as story,
    ):
        os.environ["TALELOOM_HOME"] = home
        story.set_notes(NOTES)
        story.sync()
        loaded, idle = with_drafter(given.model, DRAFTER, given.context_limit), IdleWork()
        full = replace(settings, recall=False)  # which could bring a cut on
        last, reading, _ = write(loaded, story, full, idle, time.perf_counter())
        pause(loaded, story, idle, last, given.pause)
        idle.finish()
        reopened = []
        for _ in range(3):
            loaded = with_drafter(given.model, DRAFTER, given.context_limit)
            last, first, _ = write(loaded, story, full, idle, time.perf_counter())
            reopened.append(first)
            story.undo()
        assert last.prompt
        print(
            f"{len(last.prompt.tokens):,} tokens take {reading:.1f} s to read. After reopening, "
            f"the first token takes {statistics.median(reopened):.2f} s.",
            flush=True,
        )
        if not given.passages:
            return
        last, *_ = write(loaded, story, settings, idle, time.perf_counter())
        waits, each, starts = [], [], set()
        for _ in range(given.passages):
            asked_at = pause(loaded, story, idle, last, given.pause)
            last, first, token = write(loaded, story, settings, idle, asked_at)
            waits.append(first)
            each.append(token)
            starts.add(last.layout and last.layout.start)
    token = statistics.median(each)
    print(
        f"Over {len(starts) - 1} cuts a token takes {token * 1e3:.0f} ms, and "
        f"{sum(wait <= 5 * token for wait in waits)} of {len(waits)} first tokens come within "
        f"five. Their median is {statistics.median(waits) * 1e3:.0f} ms, and the slowest take "
        f"{[round(wait * 1e3) for wait in sorted(waits)[-8:]]}."
    )


if __name__ == "__main__":
    main()
