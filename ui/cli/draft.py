"""taleloom draft"""

from collections.abc import Iterable
from functools import partial
from typing import Annotated

from typer import Option

from taleloom.app.context.scene_plan import beats_on
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.derived.pointing import numbered_entry
from taleloom.app.text.prose import count_words
from taleloom.app.turn import scenes
from taleloom.app.turn.runner import Runner
from taleloom.app.turn.scenes import USUAL_WORDS, BeatSource, SceneWriter, check_length, keep_beats
from taleloom.app.turn.turn import Turn
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.generating import Printer, ask, chosen_settings
from taleloom.ui.cli.indexing import index_with_progress
from taleloom.ui.cli.options import (
    Given,
    JsonFlag,
    ModelFlag,
    load_flags,
    setting_flags,
    typed_text,
)
from taleloom.ui.cli.output import load_with_progress, report
from taleloom.ui.cli.scripted import hosting, scripting_flags
from taleloom.ui.cli.stories import StoryArgument, editing


@load_flags
@setting_flags(
    "writing", GenerationSettings, only=["seed", "temperature", "framing", "recall", "ban", "voice"]
)
@scripting_flags
def draft(
    loading: Given,
    writing: Given,
    scripting: Given,
    path: StoryArgument,
    entry: Annotated[str, Option(metavar="N", help="Whose card; 3.2 is a scene of entry 3.")],
    words: Annotated[int, Option(help="About how many to add.")] = USUAL_WORDS,
    beat: Annotated[
        list[str] | None,
        Option(help="What happens. Repeatable; by default the card's, or proposed."),
    ] = None,
    again: Annotated[
        int | None, Option(metavar="K", help="Write only beat K of its draft anew.")
    ] = None,
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Draft a scene or a chapter beat by beat, after any text that it has."""
    check_length(words)
    if again is not None and beat:
        raise TaleloomError("--again writes a beat as the card has it, and takes no --beat.")
    with hosting(None, scripting) as host, editing(path) as story:
        chosen = numbered_entry(story, entry)
        settings = chosen_settings(story, None, writing)
        if again is not None:
            commands = scenes.redraft_beat(story, settings, chosen, again)
            turn = Turn(load_with_progress(model, loading, story), explained=True)
            runner = Runner(story, turn, index_with_progress)
            printer = Printer(turn, as_json=True)
            new = (printer.follow(runner.run(command)).passages[0].text for command in commands)
            _report(beats_on(chosen)[again - 1 : again], new, as_json)
            return
        source = BeatSource(story, chosen, [typed_text(each) for each in beat or []], words)
        loaded = load_with_progress(model, loading, story)
        beats = source.beats(loaded, partial(ask, Turn(loaded)), settings.seed)
        scene = SceneWriter(story, chosen, beats, words)
        keep_beats(story, chosen, scene.beats)
        turn = Turn(loaded, host, explained=True)
        runner = Runner(story, turn, index_with_progress)
        texts = runner.draft(scene, settings, Printer(turn, as_json=True).follow)
        _report(scene.beats, texts, as_json)


def _report(beats: list[str], texts: Iterable[str], as_json: bool) -> None:
    """Prints each passage as it comes, or else all of them as JSON."""
    passages = []
    words = 0
    for text in texts:
        passages.append({"text": text})
        words += count_words(text)
        if not as_json:
            print(text.strip(), end="\n\n", flush=True)
    report({"beats": beats, "passages": passages, "words": words}, as_json, [])
