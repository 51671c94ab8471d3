"""Runs a request in the terminal."""

import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace

from taleloom.app.generation.batch import Work
from taleloom.app.generation.request import EARLY_ENDS, Reading, Request, Written
from taleloom.app.models import LoadedModel
from taleloom.app.presets import with_preset
from taleloom.app.settings import Writing
from taleloom.app.story.story import Story
from taleloom.app.writing.drafts import Drafts
from taleloom.app.writing.tasks import Task
from taleloom.ui.cli.options import Given
from taleloom.ui.cli.output import progress_bar, report


def chosen_settings(
    story: Story | None, preset: str | None, given: Given, raw: bool = False
) -> Writing:
    """Flags overrule the preset, which overrules the story's own settings."""
    settings = story.settings if story else Writing()
    if raw:
        settings = replace(settings, **Writing.switched_off())
    return replace(with_preset(settings, preset) if preset else settings, **given)


def generate(loaded: LoadedModel, request: Request, receive: Callable[[Written], None]) -> Work:
    with loaded.batch.run(request) as (job, events), ExitStack() as reading:
        progress = reading.enter_context(progress_bar())
        for event in events:
            if not isinstance(event, Reading):
                reading.close()
                receive(event)
            elif event.done < event.total:
                progress("Reading", event.done, event.total)
    for message in {EARLY_ENDS[p.finish] for p in job.passages if p.finish in EARLY_ENDS}:
        print(message, file=sys.stderr)
    return job


def write_out(
    loaded: LoadedModel, request: Request, target: tuple[Story, Task] | None, as_json: bool
) -> None:
    """The first alternative streams, and goes on the story's page. The rest go in its history."""
    drafts = Drafts(*target, request.settings.count) if target else None
    if drafts:
        drafts.pick(0)

    def receive(written: Written) -> None:
        if drafts:
            drafts.receive(written.index, written.text, written.considered, bool(written.finish))
        if written.index == 0 and not as_json:
            print(written.text, end="", flush=True)

    job = generate(loaded, replace(request, explained=bool(target)), receive)
    if not as_json:
        print("".join(f"\n\n* * *\n\n{passage.text}" for passage in job.passages[1:]))
        return
    result = {
        "passages": [
            {"text": p.text, "tokens": p.tokens, "finish": p.finish} for p in job.passages
        ],
        "prompt_tokens": len(request.prompt.tokens),
        "reused_tokens": job.reused_tokens,
        "backend": loaded.plan.backend,
    }
    report(result, as_json)
