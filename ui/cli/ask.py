"""taleloom ask"""

from contextlib import closing
from typing import Annotated

from typer import Argument

from taleloom.app.recall.finding import check_query
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.files.library import open_to_read
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.asking.questions import NOTHING_FOUND, Question
from taleloom.ui.cli import generating
from taleloom.ui.cli.options import Given, JsonFlag, ModelFlag, load_flags, typed_text
from taleloom.ui.cli.output import load_with_progress, report
from taleloom.ui.cli.search import WordsFlag, found_in, listed, results
from taleloom.ui.cli.stories import StoryArgument


@load_flags
def ask(
    loading: Given,
    path: StoryArgument,
    question: Annotated[str, Argument(help="About the book.")],
    words_only: WordsFlag = False,
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Answer a question from the book, with the passages that the answer rests on."""
    question = typed_text(question)
    answer = NOTHING_FOUND
    check_query(question)
    with closing(open_to_read(path)) as story:
        found = found_in(story, question, words_only, withheld(story))
        asked = Question(story, question, found)
    if found:
        loaded = load_with_progress(model, loading)
        request, found = asked.request(loaded)
        generating.warn_if_weak(loaded)
        answer = generating.ask(Turn(loaded), request).strip()
    report({"answer": answer, "results": results(found)}, as_json, [answer, "", *listed(found)])
