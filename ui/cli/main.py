"""The `taleloom` command."""

import io
import os
import sys
from pathlib import Path

import typer

from taleloom.app.story.file import SUFFIX
from taleloom.backends.errors import TaleloomError
from taleloom.ui.cli.bench import bench
from taleloom.ui.cli.context import context
from taleloom.ui.cli.describe import describe
from taleloom.ui.cli.export import export
from taleloom.ui.cli.history import history
from taleloom.ui.cli.importing import import_
from taleloom.ui.cli.inspect import inspect
from taleloom.ui.cli.library import library
from taleloom.ui.cli.lore import lore
from taleloom.ui.cli.notes import notes
from taleloom.ui.cli.options import Command
from taleloom.ui.cli.outline import outline
from taleloom.ui.cli.preset import preset
from taleloom.ui.cli.quantize import quantize
from taleloom.ui.cli.revise import revise
from taleloom.ui.cli.score import score
from taleloom.ui.cli.scripts import scripts
from taleloom.ui.cli.serve import serve
from taleloom.ui.cli.shortcut import shortcut
from taleloom.ui.cli.window import window
from taleloom.ui.cli.write import write

EXPECTED_FAILURE = 2
COMMANDS: list[Command] = [
    window,
    write,
    revise,
    describe,
    context,
    notes,
    lore,
    scripts,
    history,
    outline,
    library,
    preset,
    import_,
    export,
    inspect,
    quantize,
    score,
    bench,
    shortcut,
    serve,
]

app = typer.Typer(
    help="Write fiction with a language model that runs on your own computer.",
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command()(command)


def main(arguments: list[str] | None = None) -> int:
    for stream in [sys.stdout, sys.stderr]:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or _is_for_the_window(arguments[0]):
        arguments = [window.__name__, *arguments]
    try:
        return app(arguments, prog_name="taleloom", standalone_mode=False) or 0
    except TaleloomError as error:
        return _fail(str(error))
    except typer.TyperException as error:
        return _fail(error.format_message())
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        return _fail("There is not enough memory.")


def _is_for_the_window(first: str) -> bool:
    """Anything else is a command, or a slip that should not become a story file."""
    if first in {"-h", "--help", *(command.__name__ for command in COMMANDS)}:
        return False
    is_file = os.path.isfile(first) or os.path.isfile(Path(first, "story.json"))
    return first.startswith("-") or Path(first).suffix.lower() == SUFFIX or is_file


def _fail(message: str) -> int:
    print("taleloom:", " ".join(message.split()), file=sys.stderr)
    return EXPECTED_FAILURE
