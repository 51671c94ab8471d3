"""taleloom alternatives"""

from contextlib import closing
from typing import Annotated

from typer import Option

from taleloom.app.checking.other_words import other_words, place_at
from taleloom.app.language.dictionaries import speller_for
from taleloom.app.story.derived.withholding import readable_parts, withheld
from taleloom.app.story.files.library import open_to_read
from taleloom.app.text.search import find_all
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import Given, JsonFlag, ModelFlag, load_flags, typed_text
from taleloom.ui.cli.output import load_with_progress, report
from taleloom.ui.cli.stories import StoryArgument, typed_span


@load_flags
def alternatives(
    loading: Given,
    path: StoryArgument,
    on: Annotated[str, Option(metavar="WORD", help="The word to find others for.")],
    after: Annotated[
        str | None, Option(metavar="TEXT", help="Take its first use after these words.")
    ] = None,
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """List other words that fit the place of one, the best first."""
    word = typed_text(on).strip()
    with closing(open_to_read(path)) as story:
        named = typed_span(story, after) if after else None
        parts = readable_parts(named[1] if named else 0, story.length, withheld(story, named))
        uses = (
            start + first
            for start, end in parts
            for first, _ in find_all(story.passages.slice(start, end), word, whole_words=True)
        )
        position = next(uses, None)
        if position is None:
            where = f"after “{after}”" if after else f"in {path.name}"
            raise TaleloomError(f"“{word}” does not occur {where}.")
        place = place_at(story, position)
        speller = speller_for(story.language)
    loaded = load_with_progress(model, loading | {"draft": "off"})
    words = other_words(loaded, place, speller.knows if speller else bool)
    report({"words": words}, as_json, words)
