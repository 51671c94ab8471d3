"""taleloom notes"""

from dataclasses import asdict, replace
from typing import Annotated

from typer import Option

from taleloom.app.settings.groups import Notes
from taleloom.app.story.notes.language import checked_tag, set_language
from taleloom.app.story.notes.lore_changes import make_secret
from taleloom.app.story.notes.noting import change_notes
from taleloom.app.text.search import find_all
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import Given, JsonFlag, setting_flags, typed_text
from taleloom.ui.cli.output import report
from taleloom.ui.cli.stories import StoryArgument, opening

LanguageOption = Annotated[
    str | None, Option(metavar="CODE", help="The story's language, such as de or pt-BR.")
]


@setting_flags("given", Notes)
def notes(
    given: Given,
    path: StoryArgument,
    language: LanguageOption = None,
    keep_secret: Annotated[
        str | None, Option(metavar="WORDS", help="Move these words of the premise into a secret.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Show or change a story's premise, style, memory, author's note, mode and language."""
    Notes(**given)  # refuses a bad value before a story is started
    tag = "" if language is None else checked_tag(language)
    with opening(path, to_change=bool(given or tag or keep_secret), may_start=True) as story:
        if given:
            change_notes(story, replace(story.notes, **given))
        if keep_secret:
            place = next(find_all(story.notes.premise, typed_text(keep_secret)), None)
            if not place:
                raise TaleloomError(f"The premise does not have “{keep_secret}”.")
            make_secret(story, *place)
        if tag:
            set_language(story, tag)
    report(asdict(story.notes) | {"language": story.language}, as_json)
