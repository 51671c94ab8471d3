"""taleloom report"""

from contextlib import closing

from taleloom.app.checking.counting.habits import habits_of
from taleloom.app.checking.prose import Prose
from taleloom.app.checking.report import Measures, measured
from taleloom.app.formats.write.own_json import places_without_pictures
from taleloom.app.story.files.library import open_to_read
from taleloom.ui.cli import output
from taleloom.ui.cli.options import JsonFlag
from taleloom.ui.cli.stories import StoryArgument


def report(path: StoryArgument, as_json: JsonFlag = False) -> None:
    """List the book's pet words and phrases, and measure its sentences, speech and scenes."""
    with closing(open_to_read(path)) as story:
        prose = Prose.of(story)
        chapters = measured(prose, story.entries())
    habits = habits_of(prose)
    place = places_without_pictures(prose.text)

    def described(measures: Measures) -> dict[str, object]:
        """Gives the keys that a chapter and a scene have alike."""
        return {
            "title": measures.title,
            "start": place(measures.start),
            "words": measures.words,
            "sentences": len(measures.sentences),
            "mean_sentence": round(measures.mean_sentence, 1),
            "longest_sentence": max(words for _, words in measures.sentences),
            "speech": round(measures.speech, 3),
        }

    result = {
        "phrases": [{"text": each.text, "count": each.uses} for each in habits],
        "chapters": [
            described(each) | {"scenes": list(map(described, each.scenes))} for each in chapters
        ],
    }
    lines = [f"{each.uses:7,}  {each.text}" for each in habits]
    lines += [""] * bool(habits) + ["  words  scenes  sentence  speech"]
    for each in chapters:
        counts = f"{each.words:7,}{len(each.scenes):8}{each.mean_sentence:10.1f}"
        lines.append(f"{counts}{each.speech:8.0%}  {each.title}")
    output.report(result, as_json, lines)
