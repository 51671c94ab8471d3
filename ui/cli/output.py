"""Results go to standard output, and progress to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from taleloom.app.models.loading import LoadedModel, model_name, open_model, plan_model
from taleloom.app.models.starters import trial_note
from taleloom.app.settings import preferences
from taleloom.app.settings.groups import LoadSettings
from taleloom.app.story.story import Story
from taleloom.backends.interface.plan import Plan
from taleloom.backends.system.progress import Progress
from taleloom.ui.cli.options import Given

LOGGED_STEPS = 10


def report(result: dict[str, Any], as_json: bool, lines: Iterable[str] | None = None) -> None:
    """Prints a result as JSON, or else the lines, or else the result as a table."""
    if as_json:
        lines = [json.dumps(result, ensure_ascii=False)]
    elif lines is None:
        width = max(map(len, result))
        known = {key.replace("_", " "): value for key, value in result.items() if value is not None}
        lines = (f"{key:{width}}  {_in_words(value)}" for key, value in known.items())
    for line in lines:
        print(line)


def _in_words(value: object) -> str:
    """Words a value for a table."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.2f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Shows progress: a bar on a terminal, and elsewhere a line for each tenth of a stage."""
    if not sys.stderr.isatty():
        yield _progress_log()
        return
    from rich import console, progress

    columns = [
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    ]
    stderr = console.Console(stderr=True)
    with progress.Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bar:

        def show(stage: str, done: int, total: int) -> None:
            """Moves the bar, or starts a new one for another stage."""
            if bar.tasks and bar.tasks[0].description != stage:
                bar.remove_task(bar.task_ids[0])
            if not bar.tasks:
                bar.add_task(stage, total=total or None)
            bar.update(bar.task_ids[0], completed=done, total=total or None)

        yield show


def _progress_log() -> Progress:
    """Makes a function that prints a line for each tenth of a stage that can be counted."""
    logged: set[tuple[str, int]] = set()

    def log(stage: str, done: int, total: int) -> None:
        """Prints a stage's progress once for each tenth."""
        if total and (step := (stage, done * LOGGED_STEPS // total)) not in logged:
            logged.add(step)
            print(f"{stage}: {done / total:.0%}", file=sys.stderr, flush=True)

    return log


def plan_with_progress(name: str | None, loading: Given) -> Plan:
    """Works out how a model would run, and shows the progress of any download."""
    with progress_bar() as progress:
        return plan_model(model_name(name), LoadSettings(**loading), progress)


def load_with_progress(name: str | None, loading: Given, story: Story | None = None) -> LoadedModel:
    """Opens a model with any story's adapter, and shows the progress and any advice."""
    is_first = name is None and not preferences.LAST_MODEL.get()
    with progress_bar() as progress:
        loaded = open_model(name, LoadSettings(**loading), progress, story)
    advice = trial_note(loaded.name) if is_first else []
    for note in filter(None, [loaded.plan.gpu_note, *advice]):
        print(note, file=sys.stderr)
    return loaded
