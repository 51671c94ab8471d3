"""taleloom write"""

import sys
from contextlib import ExitStack, closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from taleloom.app.context.fit import continuation
from taleloom.app.generation.request import Reading
from taleloom.app.generation.scheduler import Scheduler
from taleloom.app.settings import Writing
from taleloom.app.story.story import Story
from taleloom.backends.errors import TaleloomError
from taleloom.ui.cli.options import (
    Given,
    JsonFlag,
    ModelFlag,
    running_flags,
    setting_flags,
    typed_text,
)
from taleloom.ui.cli.output import load_with_progress, progress_bar, report

EARLY_ENDS = {
    "banned": "A passage ended early: every token was banned.",
    "full": "A passage ended early: the KV cache is full. Lower --count or --tokens.",
}


@running_flags
@setting_flags("writing", Writing, "use_default_badwordids")
def write(
    running: Given,
    writing: Given,
    prompt: Annotated[str, typer.Argument(help="The text to continue.", show_default=False)] = "",
    story_path: Annotated[
        Path | None,
        typer.Option("--story", help="Add the prompt to this story, continue it and save to it."),
    ] = None,
    allow_eos: Annotated[
        bool, typer.Option("--allow-eos", help="Let the model end the passage and use brackets.")
    ] = False,
    raw: Annotated[
        bool,
        typer.Option("--raw", help="Only the samplers named, and the prompt exactly as it is."),
    ] = False,
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Continue a prompt or a story."""
    prompt = typed_text(prompt)
    settings = (Writing.raw if raw else Writing)(**writing, use_default_badwordids=not allow_eos)
    if story_path and not prompt and not story_path.exists():
        raise TaleloomError(f"There is no story at {story_path}. Give a prompt to start one.")
    with ExitStack() as stack:
        story = stack.enter_context(closing(Story(story_path))) if story_path else None
        loaded = load_with_progress(model, running)
        request = continuation(loaded.model, (story.text if story else "") + prompt, settings, raw)
        if story:
            story.append(prompt)
        scheduler = Scheduler(loaded.model)
        job = scheduler.submit(request)
        reading = stack.enter_context(ExitStack())
        progress = reading.enter_context(progress_bar())
        is_first = True
        for event in scheduler.events():
            if isinstance(event, Reading):
                if event.done < event.total:
                    progress("Reading", event.done, event.total)
            elif event.index == 0 and event.text:
                reading.close()
                if not as_json:
                    print(event.text, end="", flush=True)
                if story:
                    story.append(event.text, "model", fresh=is_first)
                is_first = False
    for message in {EARLY_ENDS[p.finish] for p in job.passages if p.finish in EARLY_ENDS}:
        print(message, file=sys.stderr)
    if not as_json:
        print("".join(f"\n\n* * *\n\n{passage.text}" for passage in job.passages[1:]))
        return
    result = {
        "passages": [asdict(passage) for passage in job.passages],
        "prompt_tokens": len(request.prompt.tokens),
        "reused_tokens": job.reused_tokens,
        "backend": loaded.plan.backend,
    }
    report(result, as_json)
