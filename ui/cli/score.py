"""taleloom score"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from taleloom.app.models.loading import LoadedModel
from taleloom.app.settings.groups import MAX_TOKENS
from taleloom.app.story.files.library import open_to_read
from taleloom.app.text.files import read_text
from taleloom.app.tools.score import first_tokens, perplexity
from taleloom.app.writing.voice.files import voice_for
from taleloom.app.writing.voice.learnt import VoiceInUse
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import Given, JsonFlag, ModelFlag, load_flags
from taleloom.ui.cli.output import load_with_progress, progress_bar, report

USUAL_TOKENS = 1024


@load_flags
def score(
    loading: Given,
    file: Annotated[Path, Argument(help="A text file.")],
    tokens: Annotated[
        int | None,
        Option(min=2, max=MAX_TOKENS, help="How many tokens; by default 1,024 if they fit."),
    ] = None,
    story_path: Annotated[
        Path | None, Option("--story", help="Score with the voice learnt for this story.")
    ] = None,
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure a model's perplexity on the start of a file."""
    text = read_text(file)
    loaded = load_with_progress(model, loading | {"draft": "off"})
    ids = first_tokens(loaded.local, text, tokens or min(USUAL_TOKENS, loaded.local.context_limit))
    voice = _voice_of(story_path, loaded) if story_path else None
    with progress_bar() as progress:
        value = perplexity(loaded.local, ids, progress, voice)
    report({"perplexity": value, "tokens": len(ids), "backend": loaded.plan.backend}, as_json)


def _voice_of(path: Path, loaded: LoadedModel) -> VoiceInUse:
    """Gives the voice that a model has learnt for a story, at the story's strength."""
    with closing(open_to_read(path)) as story:
        if not (learnt := voice_for(story.identity, loaded)):
            raise TaleloomError(
                f"This model has not learnt the voice of {path}. Run: taleloom voice --learn"
            )
        return VoiceInUse(learnt, story.settings.voice_strength)
