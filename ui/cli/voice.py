"""taleloom voice"""

from contextlib import closing
from pathlib import Path
from typing import Annotated

from typer import Option

from taleloom.app.story.files.library import open_to_read
from taleloom.app.tools import voice as voices
from taleloom.app.writing.voice.files import voice_for
from taleloom.app.writing.voice.learnt import LearntVoice
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import Given, JsonFlag, ModelFlag, load_flags
from taleloom.ui.cli.output import load_with_progress, progress_bar, report
from taleloom.ui.cli.stories import StoryArgument

PRINTED_HABITS = 12  # of each kind
NOT_LEARNT = "No voice has been learnt for this story. Give --learn."


@load_flags
def voice(
    loading: Given,
    path: StoryArgument,
    learn: Annotated[bool, Option("--learn", help="Have the model read your words.")] = False,
    manuscripts: Annotated[
        list[Path] | None, Option("--from", help="Another manuscript of yours. Repeatable.")
    ] = None,
    forget: Annotated[bool, Option("--forget", help="Delete what has been learnt.")] = False,
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what has been learnt of your voice, or learn it, so that the model writes nearer it."""
    if (manuscripts and not learn) or (learn and forget):
        raise TaleloomError("--from goes with --learn, and --forget with neither.")
    with closing(open_to_read(path)) as story:
        if forget:
            voices.forget_voice(story)
        if not learn:
            _report(voice_for(story.identity, None), as_json)
            return
        chosen = [*(voices.manuscripts_of(story) or []), *(manuscripts or [])]
        lesson = voices.VoiceLesson(story, chosen)
        lesson.sections()  # which may refuse, before a model is opened
        loaded = load_with_progress(model, loading | {"draft": "off"})
        with progress_bar() as progress:
            learnt = lesson.learn(loaded, progress)
        voices.keep_manuscripts(story, chosen)
    _report(learnt, as_json)


def _report(learnt: LearntVoice | None, as_json: bool) -> None:
    """Prints the words that a voice raises and lowers."""
    if not learnt:
        report({"words": 0, "raised": [], "lowered": []}, as_json, [NOT_LEARNT])
        return
    habits = learnt.raised[:PRINTED_HABITS] + learnt.lowered[:PRINTED_HABITS]
    result = {
        "words": learnt.words,
        "raised": [habit.word for habit in learnt.raised],
        "lowered": [habit.word for habit in learnt.lowered],
    }
    heading = f"Learnt from {learnt.words:,} words of yours."
    report(result, as_json, [heading, *map(voices.in_words, habits)])
