"""Prints docs/settings.md from the declarations in app/settings/groups.py."""

from dataclasses import Field, fields
from typing import Any, Literal, get_args, get_origin

from taleloom.app.settings.groups import (
    GenerationSettings,
    LoadSettings,
    LoreEntry,
    Notes,
    Scripting,
    label,
)
from taleloom.app.settings.presets import BUILT_IN

GROUPS = {
    "Writing": (
        GenerationSettings,
        "The Settings panel, stored with each story; flags of `taleloom write`.",
    ),
    "Notes": (Notes, "The Notes panel; flags of `taleloom notes`."),
    "A lore entry": (LoreEntry, "The Lore panel; flags of `taleloom lore`."),
    "Scripts": (Scripting, "Options in the Scripts panel; flags of `taleloom write` and `serve`."),
    "Running a model": (
        LoadSettings,
        "Flags of the window and of every command that uses a model.",
    ),
}
OTHER_FLAGS = {"use_default_badwordids": "off with `--allow-eos`"}


def _code(value: object) -> str:
    return "`" + str(value).replace("\n", "\\n") + "`"


def _row(declared: Field[Any]) -> str:
    default, within = declared.default, declared.metadata["within"]
    literals = [t for t in [declared.type, *get_args(declared.type)] if get_origin(t) is Literal]
    allowed = ", ".join(_code(option) for literal in literals for option in get_args(literal))
    if within and declared.name != "seed":
        allowed = f"{within[0]:,} to {within[1]:,}"
    if isinstance(default, bool):
        shown = "on" if default else "off"
    else:
        items = default if isinstance(default, tuple) else [default]
        shown = " ".join(_code(item) for item in items if item not in (None, ""))
    flag = OTHER_FLAGS.get(declared.name, _code("--" + declared.name.replace("_", "-")))
    cells = [label(declared), flag, shown, allowed, declared.metadata["about"]]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"


def page() -> str:
    lines = ["# Settings", "", "Each setting has a control in the window and a flag in a terminal."]
    for title, (group, where) in GROUPS.items():
        lines += ["", f"## {title}", "", where, ""]
        lines += ["| Setting | Flag | Default | Allowed | Meaning |", "|---|---|---|---|---|"]
        lines += map(_row, fields(group))
    lines += ["", "## Presets", "", "| `--preset` | Differs from the defaults in |", "|---|---|"]
    for name, values in BUILT_IN.items():
        changes = ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in values.items())
        lines.append(f"| {name} | {changes or 'nothing'} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(page(), end="")
