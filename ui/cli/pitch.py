"""taleloom pitch"""

from typing import Annotated

from typer import Argument

from taleloom.app.turn.turn import Turn
from taleloom.app.writing.asking.pitches import Kind, Pitch, keep_pitch
from taleloom.app.writing.asking.synopses import Summariser, keep_synopsis
from taleloom.ui.cli.generating import warn_if_weak
from taleloom.ui.cli.options import Given, JsonFlag, ModelFlag, load_flags
from taleloom.ui.cli.output import load_with_progress, progress_bar, report
from taleloom.ui.cli.stories import StoryArgument, editing


@load_flags
def pitch(
    loading: Given,
    path: StoryArgument,
    kind: Annotated[Kind, Argument(help="What to draft.")],
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Draft a synopsis of the book, a blurb or a query letter, as a research note."""
    with editing(path) as story:
        drafted = Pitch(story, kind)
        loaded = load_with_progress(model, loading)
        warn_if_weak(loaded)
        ask = Turn(loaded).ask
        with progress_bar() as progress:
            new = []
            for synopsis in Summariser(story, end=drafted.end).write(loaded, ask, progress):
                keep_synopsis(story, synopsis)
                story.sync()
                new.append(synopsis)
            text = drafted.write(loaded, ask, new)
        keep_pitch(story, kind, text)
    report({"text": text}, as_json, [text])
