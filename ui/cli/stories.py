"""Opens a story for a command."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Annotated

import typer

from taleloom.app.story.library import back_up, open_existing
from taleloom.app.story.story import Story
from taleloom.backends.errors import TaleloomError

StoryArgument = Annotated[Path, typer.Argument(metavar="STORY", help="A .tale file.")]


@contextmanager
def editing(path: Path, may_start: bool = False) -> Iterator[Story]:
    """Fails at the end if a change could not be saved."""
    with closing(Story(path) if may_start else open_existing(path)) as story:
        with suppress(TaleloomError):
            back_up(story)
        yield story
        story.sync()
