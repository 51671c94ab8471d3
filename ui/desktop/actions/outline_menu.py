"""The Outline menu. Its commands act on the chapter or scene that the cursor is in."""

from collections.abc import Callable
from functools import partial

from taleloom.app.language.matter import KINDS, usual_title
from taleloom.app.story.outline.entries import Entry
from taleloom.app.story.outline.lines import ROLES, Role
from taleloom.ui.desktop.actions.commands import Commands
from taleloom.ui.desktop.panels.arranger import Arranger


def add_outline_menu(commands: Commands, arranger: Arranger) -> None:
    """Adds the menu of commands that add, move, merge and delete parts, chapters and scenes."""

    def at_cursor(act: Callable[[Entry], object]) -> Callable[[], None]:
        """Makes a command that acts on the entry at the cursor."""

        def run() -> None:
            """Acts on the entry at the cursor, if there is one."""
            if entry := arranger.at_cursor():
                act(entry)

        return run

    def add_entry(role: Role) -> None:
        """Adds an entry of this rank after the one at the cursor."""
        arranger.add(role, after=arranger.at_cursor())

    def toggle_left_out(entry: Entry) -> None:
        """Leaves an entry out of the book, or puts it back."""
        arranger.change_card(entry, left_out=not entry.card.left_out)

    menu = commands.menu("O&utline")
    add = partial(commands.add, menu)
    for role in reversed(ROLES):
        keys = "Ctrl+Shift+N" if role == "chapter" else ""
        add(f"New &{role.capitalize()}", keys, partial(add_entry, role))
    pages = menu.addMenu("New &Front or Back Matter")
    for kind in KINDS:
        commands.add(pages, f"New {usual_title(kind)}", "", partial(arranger.add_matter, kind))
    add("Split into a New Chapter &Here", "Ctrl+Shift+K", partial(arranger.split, "chapter"))
    menu.addSeparator()
    add("&Rename…", "", at_cursor(arranger.ask_title))
    add("Select Its &Text", "", at_cursor(arranger.select))
    add("C&opy Its Text", "", at_cursor(arranger.copy))
    add("Dupl&icate", "", at_cursor(arranger.duplicate))
    add("Move &Up", "Alt+Shift+Up", at_cursor(partial(arranger.shift, by=-1)))
    add("Move &Down", "Alt+Shift+Down", at_cursor(partial(arranger.shift, by=1)))
    add("&Leave Out or Put Back", "", at_cursor(toggle_left_out))
    add("&Merge with the One Before", "", at_cursor(arranger.merge))
    add("D&elete", "", at_cursor(arranger.delete))
    menu.addSeparator()
    add("Re&number the Book", "", arranger.renumber)
