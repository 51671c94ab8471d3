"""taleloom write"""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.files.picture_files import read_picture_file
from taleloom.app.text.prose import plain_lines
from taleloom.app.turn.runner import Runner
from taleloom.app.turn.turn import Turn
from taleloom.app.writing.asking.pictures import append_pictures, prompt_excerpt
from taleloom.app.writing.directing.beats import checked_beat
from taleloom.app.writing.passage.modes import submit
from taleloom.app.writing.passage.tasks import builder
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.generating import Printer, chosen_settings
from taleloom.ui.cli.indexing import index_with_progress
from taleloom.ui.cli.options import (
    AfterFlag,
    BeatFlag,
    BridgeFlag,
    Given,
    JsonFlag,
    ModelFlag,
    PresetFlag,
    load_flags,
    setting_flags,
    typed_text,
)
from taleloom.ui.cli.output import load_with_progress
from taleloom.ui.cli.scripted import ScriptFlag, hosting, scripting_flags, stop_on_interrupt
from taleloom.ui.cli.stories import command_after, editing


@load_flags
@scripting_flags
@setting_flags("writing", GenerationSettings, "use_default_badwordids")
def write(
    loading: Given,
    scripting: Given,
    writing: Given,
    prompt: Annotated[str, Argument(help="The text to continue.", show_default=False)] = "",
    story_path: Annotated[
        Path | None,
        Option("--story", help="Add the prompt to this story, continue it and save to it."),
    ] = None,
    retry: Annotated[bool, Option("--retry", help="Write the story's last passage anew.")] = False,
    after: AfterFlag = None,
    allow_eos: Annotated[
        bool, Option("--allow-eos", help="Let the model end the passage and use brackets.")
    ] = False,
    raw: Annotated[
        bool, Option("--raw", help="Only the samplers named, on plain text, cut at the last token.")
    ] = False,
    picture: Annotated[
        list[Path] | None, Option(help="A PNG, JPEG or WebP file to place before the prompt.")
    ] = None,
    script: ScriptFlag = None,
    preset: PresetFlag = None,
    model: ModelFlag = None,
    as_json: JsonFlag = False,
    beat: BeatFlag = "",
    bridge: BridgeFlag = False,
) -> None:
    """Continue a prompt or a story."""
    prompt = plain_lines(typed_text(prompt))
    if allow_eos:
        writing["use_default_badwordids"] = False
    if (retry or after) and (prompt or picture or not story_path):
        raise TaleloomError("--retry and --after need --story, and no prompt or picture.")
    if bridge and not after:
        raise TaleloomError("--bridge needs --story and --after, to say where.")
    beat = checked_beat(typed_text(beat))
    pictures = [read_picture_file(path) for path in picture or []]
    settings = chosen_settings(None, preset, writing, raw)
    with hosting(script, scripting) as host, ExitStack() as stack:
        story = story_path and stack.enter_context(
            editing(story_path, bool(prompt or pictures or beat))
        )
        loaded = load_with_progress(model, loading, story or None)
        turn = Turn(loaded, host, build=builder(loaded.model, raw), explained=bool(story))
        if story:
            append_pictures(story, pictures)
            submit(story, prompt)
            settings = chosen_settings(story, preset, writing, raw)
            runner = Runner(story, turn, index_with_progress)
            if retry:
                events = runner.retry(settings, beat)
            else:
                events = runner.run(
                    command_after(story, settings, after, beat=beat, bridges=bridge)
                )
        else:
            excerpt = prompt_excerpt(pictures, prompt, loaded.model.context_limit)
            events = turn.continue_prompt(replace(excerpt, beat=beat), settings)
        with stop_on_interrupt(turn):
            Printer(turn, as_json).show(events)
