"""taleloom chat"""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from taleloom.app.story.notes.conversations import conversations_of, keep_exchange
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.asking.talking import Message
from taleloom.ui.cli import generating
from taleloom.ui.cli.options import Given, JsonFlag, ModelFlag, load_flags, typed_text
from taleloom.ui.cli.output import load_with_progress, report
from taleloom.ui.cli.search import WordsFlag, found_in, listed
from taleloom.ui.cli.stories import StoryArgument, editing, typed_span


@load_flags
def chat(
    loading: Given,
    path: StoryArgument,
    message: Annotated[str, Argument(help="About the book.")],
    new: Annotated[bool, Option("--new", help="Start a conversation.")] = False,
    speaker: Annotated[str, Option("--as", metavar="NAME", help="Reply as this character.")] = "",
    after: Annotated[str | None, Option(metavar="TEXT", help="Where in the book.")] = None,
    words_only: WordsFlag = False,
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Go on with the story's conversation about the book."""
    with editing(path) as story:
        place = story.length if after is None else typed_span(story, after)[1]
        number = max(conversations_of(story), default=0) + new or 1
        posed = Message(story, typed_text(message), number, (place, place), typed_text(speaker))
        found = found_in(story, posed.query, words_only, posed.unread)
        loaded = load_with_progress(model, loading)
        generating.warn_if_weak(loaded)
        request, exchange = posed.request(loaded, found)
        answer = generating.ask(Turn(loaded), request).strip()
        keep_exchange(story, replace(exchange, answer=answer))
    read = listed(found[: len(exchange.passages)])
    lines = [answer, "", *(f"[{number}] {line}" for number, line in enumerate(read, 1))]
    report({"answer": answer, "results": exchange.passages}, as_json, lines)
