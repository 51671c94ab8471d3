"""Taleloom from Python. Everything outside this module is internal."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from taleloom.app.context.excerpt import Excerpt, excerpt_of
from taleloom.app.context.reading import book_end
from taleloom.app.formats.exporting import Format, exported, format_of, save_export
from taleloom.app.formats.write.destinations import check_destination
from taleloom.app.formats.write.options import ExportOptions
from taleloom.app.generation.request import Request
from taleloom.app.lua.host import Host
from taleloom.app.lua.library import scripting
from taleloom.app.models import loading
from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import GenerationSettings, LoadSettings
from taleloom.app.story.derived.pointing import find_span, numbered_entry
from taleloom.app.story.story import Story
from taleloom.app.turn import commands
from taleloom.app.turn.events import Events, Finished
from taleloom.app.turn.runner import Runner
from taleloom.app.turn.scenes import (
    USUAL_WORDS,
    BeatSource,
    SceneWriter,
    check_length,
    keep_beats,
    redraft_beat,
)
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.directing.beats import checked_beat
from taleloom.app.writing.passage.modes import submit
from taleloom.app.writing.passage.retry import undo_unfinished
from taleloom.app.writing.passage.tasks import builder
from taleloom.backends.system.errors import TaleloomError

__all__ = [
    "TaleloomError",
    "bridge",
    "draft",
    "export",
    "open_model",
    "open_story",
    "retry",
    "revise",
    "summarise",
    "write",
]

_SCRIPTS_LOG = logging.getLogger("taleloom.scripts")


def open_model(name: str | Path | None = None, **settings: Any) -> LoadedModel:
    """Opens a folder, a file, a Hugging Face name or a server; by default the last one used."""
    return loading.open_model(None if name is None else str(name), LoadSettings(**settings))


@contextmanager
def open_story(path: str | Path, *, read_only: bool = False) -> Iterator[Story]:
    """Opens a story for a block, or starts one. It fails at the end if it cannot be saved.

    One that is `read_only` may be open in the window meanwhile.
    """
    with closing(Story(Path(path), read_only=read_only)) as story:
        if not read_only:
            undo_unfinished(story)
        yield story
        story.sync()


def write(
    model: LoadedModel,
    prompt: str = "",
    story: Story | None = None,
    *,
    beat: str = "",
    after: str = "",
    **settings: Any,
) -> list[str]:
    """Continues a prompt or a story, and gives each alternative's text.

    A story gains the prompt and the first alternative, at its end or else `after` some words.
    """
    chosen = replace(story.settings if story else GenerationSettings(), **settings)
    limit = model.model.context_limit
    beat = checked_beat(beat)
    if after and (prompt or not story):
        raise TaleloomError("`after` needs a story, and no prompt.")
    if not story:
        excerpt = replace(Excerpt.of_text(prompt, limit), beat=beat)
        return _texts(Turn(model).continue_prompt(excerpt, chosen))
    position = find_span(story, after)[1] if after else None
    end = book_end(story) if position is None else position
    builder(model.model)(excerpt_of(story, end, limit), chosen, limit)  # may refuse
    submit(story, prompt)
    with _running(model, story) as runner:
        return _texts(runner.run(commands.write(story, chosen, position, beat)))


def retry(model: LoadedModel, story: Story, *, beat: str = "", **settings: Any) -> list[str]:
    """Writes the story's last passage anew, and gives each alternative's text."""
    with _running(model, story) as runner:
        return _texts(runner.retry(replace(story.settings, **settings), checked_beat(beat)))


def bridge(
    model: LoadedModel, story: Story, after: str, *, beat: str = "", **settings: Any
) -> list[str]:
    """Writes from some words into the text that follows, and gives each alternative's text."""
    _, position = find_span(story, after)
    command = commands.bridge(story, replace(story.settings, **settings), position, beat)
    with _running(model, story) as runner:
        return _texts(runner.run(command))


def revise(
    model: LoadedModel,
    story: Story,
    how: Literal["rewrite", "expand", "shorten", "custom"],
    first: str = "",
    last: str = "",
    *,
    instruction: str = "",
    **settings: Any,
) -> list[str]:
    """Revises from the `first` words to the `last`, by default the last paragraph."""
    chosen = replace(story.settings, **settings)
    command = commands.revise(
        story, chosen, how, commands.selection_of(story, first, last), instruction
    )
    with _running(model, story) as runner:
        return _texts(runner.revise(command))


def summarise(
    model: LoadedModel, story: Story, first: str = "", last: str = "", **settings: Any
) -> str:
    """Summarises from the `first` words to the `last` into the story's memory, and gives that."""
    chosen = replace(story.settings, **settings)
    summary = commands.Summary(story, chosen, commands.selection_of(story, first, last))
    for part in summary.write(model, Turn(model).ask):
        summary.keep(part)
    return story.notes.memory


def draft(
    model: LoadedModel,
    story: Story,
    entry: int | str,
    *,
    beats: list[str] | None = None,
    words: int = USUAL_WORDS,
    again: int | None = None,
    **settings: Any,
) -> list[str]:
    """Drafts an entry of the outline, such as 3 or "3.2", and gives the text of each passage.

    With `again`, only the beat with that number is written anew.
    """
    check_length(words)
    chosen = replace(story.settings, **settings)
    found = numbered_entry(story, str(entry))
    if again is not None:
        again_commands = redraft_beat(story, chosen, found, again)
        with _running(model, story) as runner:
            return [_texts(runner.run(command))[0] for command in again_commands]

    def ask(request: Request) -> str:
        """Gives the model's answer to a request."""
        return Turn(model).ask(request) or ""

    planned = BeatSource(story, found, beats or [], words).beats(model, ask, chosen.seed)
    scene = SceneWriter(story, found, planned, words)
    keep_beats(story, found, scene.beats)
    with _running(model, story) as runner:
        return list(runner.draft(scene, chosen))


def export(
    story: Story, path: str | Path, format: Format | None = None, *, comments: bool = False
) -> None:
    """Writes a format, by default the one that the suffix names."""
    path = Path(path)
    check_destination(story, path)
    options = ExportOptions(comments=comments)
    save_export(exported(story, format or format_of(path), options=options), path)


@contextmanager
def _running(model: LoadedModel, story: Story) -> Iterator[Runner]:
    """Gives a runner with the story's scripts, which are stopped at the end of the block."""
    with closing(Host(lambda line: _SCRIPTS_LOG.warning("%s", line.report))) as host:
        host.enable([], scripting())
        yield Runner(story, Turn(model, host, explained=True))


def _texts(events: Events) -> list[str]:
    """Runs a turn to its end, and gives the text of each alternative."""
    *_, finished = events
    assert isinstance(finished, Finished)
    return [passage.text for passage in finished.passages]
