"""The `taleloom` command."""

import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from taleloom.app.saving.database import SUFFIX
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.notices import showing_notices

if TYPE_CHECKING:
    import typer

EXPECTED_FAILURE = 2
COMMANDS = [
    "window", "write", "revise", "describe", "context", "notes", "lore", "scripts", "history",
    "outline", "format", "comments", "research", "rename", "library", "preset", "import", "export",
    "inspect", "quantize", "score", "bench", "shortcut", "serve", "propose", "draft", "search",
    "ask", "recall", "cast", "synopses", "gpu", "voice", "footnotes", "suggestions",
    "snapshot", "compare", "check", "report", "alternatives", "pitch", "chat", "map", "series",
    "matter", "details",
]  # fmt: skip
# Any other is a module and a function of its name.
RENAMED = {
    "import": ("importing", "import_"),
    "format": ("formatting", "format_text"),
    "map": ("book_map", "book_map"),
}


def main(arguments: list[str] | None = None) -> int:
    """Runs a command or opens the window, and gives the exit status."""
    for stream in [sys.stdout, sys.stderr]:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with showing_notices(_say):
            if not arguments or _is_for_the_window(arguments[0]):
                return _open_window(arguments)
            return _run(arguments)
    except TaleloomError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        return _fail("There is not enough memory.")


def _open_window(arguments: list[str]) -> int:
    """Opens the window. With no flags to parse, it does not wait for the parser to be imported."""
    if arguments[1:] or any(argument.startswith("-") for argument in arguments):
        return _run(["window", *arguments])
    from taleloom.app.settings.groups import LoadSettings
    from taleloom.ui.desktop.window.launch import launch

    launch(Path(arguments[0]) if arguments else None, None, LoadSettings())
    return 0


def _run(arguments: list[str]) -> int:
    """Parses the arguments of a command, and runs it."""
    import typer

    app = _app(arguments[:1] if arguments[0] in COMMANDS else COMMANDS)
    try:
        return app(arguments, prog_name="taleloom", standalone_mode=False) or 0
    except typer.TyperException as error:
        return _fail(error.format_message())


def _app(names: list[str]) -> "typer.Typer":
    """Builds the parser for just these commands, since importing them all would be slow."""
    import typer

    app = typer.Typer(
        help="Write fiction with a language model that runs on your own computer.",
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(lambda: None)  # so that a lone command is still called by its name
    for name in names:
        module, function = RENAMED.get(name, (name, name))
        app.command(name)(getattr(import_module(f"taleloom.ui.cli.{module}"), function))
    return app


def _is_for_the_window(first: str) -> bool:
    """Tells whether the first argument is a window's flag, a story or a file to import.

    Anything else is a command, or a slip that should not become a story file.
    """
    if first in {"-h", "--help", *COMMANDS}:
        return False
    is_file = os.path.isfile(first) or os.path.isfile(Path(first, "story.json"))
    return first.startswith("-") or Path(first).suffix.lower() == SUFFIX or is_file


def _say(message: str) -> None:
    """Prints a message on one line of standard error."""
    print("taleloom:", " ".join(message.split()), file=sys.stderr)


def _fail(message: str) -> int:
    """Prints why a command has failed, and gives the exit status for that."""
    _say(message)
    return EXPECTED_FAILURE
