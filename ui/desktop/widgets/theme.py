"""The window's colours and shapes, in light and dark."""

import json
from contextlib import suppress
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from taleloom.app.settings import preferences
from taleloom.backends.system.folders import cache_folder, replacing
from taleloom.ui.desktop.widgets.icons import drawing

Role = QPalette.ColorRole
THEMES = ["system", "light", "dark"]
COLOURS = {  # light, dark
    "window": ("#f4f2ed", "#232427"),
    "page": ("#fefdfb", "#1b1c1e"),
    "button": ("#fbfaf7", "#303136"),
    "ink": ("#211f1b", "#e2dfd8"),
    "faint": ("#6f6a60", "#98999f"),
    "off": ("#b3aea3", "#5d5e64"),
    "line": ("#dedad1", "#393a3f"),
    "hover": ("#e9e6de", "#2f3034"),
    "accent": ("#2b6a8f", "#78b4d8"),
    "on_accent": ("#ffffff", "#10222d"),
    "chosen": ("#d5e4ec", "#2f4655"),
}
PENS = [  # light, dark; the first is the writer's
    ("#1f5fb0", "#86b8f5"),
    ("#b3261e", "#f2958c"),
    ("#1b7340", "#7fd3a0"),
    ("#7b3fb0", "#cba3f0"),
    ("#96590a", "#e8b86b"),
    ("#0c7280", "#6fd0dc"),
    ("#ad2a76", "#f29ccb"),
]
ROLES = {
    "window": [Role.Window, Role.AlternateBase, Role.ToolTipBase],
    "page": [Role.Base],
    "button": [Role.Button],
    "ink": [Role.Text, Role.WindowText, Role.ButtonText, Role.ToolTipText, Role.HighlightedText],
    "faint": [Role.PlaceholderText],
    "off": [Role.Mid],
    "line": [Role.Midlight],
    "accent": [Role.Accent, Role.Link],
    "on_accent": [Role.BrightText],
    "chosen": [Role.Highlight],
}
SIGNS = {  # the icon, and the name of its colour
    "down": ("chevron-down", "faint"),
    "up": ("chevron-up", "faint"),
    "right": ("chevron-right", "faint"),
    "tick": ("check", "on_accent"),
    "dash": ("minus", "on_accent"),
}


class Theme(QObject):
    """The light or dark look of the whole application."""

    changing = Signal()  # a new style sheet resets fonts, and so moves the text
    changed = Signal()  # the theme has changed, or any other choice of how things look

    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        self._application = application
        self._is_dark: bool | None = None
        application.styleHints().colorSchemeChanged.connect(self.apply)

    @classmethod
    def shared(cls) -> "Theme":
        """Gives the application's one theme, making it on the first call."""
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        return application.findChild(cls) or cls(application)

    def apply(self, system: Qt.ColorScheme | None = None) -> None:
        """Colours the application as the writer prefers, or else as the system is coloured."""
        chosen = preferences.THEME.get()
        system = system or QApplication.styleHints().colorScheme()
        is_dark = chosen == "dark" or (chosen != "light" and system == Qt.ColorScheme.Dark)
        if is_dark != self._is_dark:
            self._is_dark = is_dark
            self.changing.emit()
            colours = {name: dark if is_dark else light for name, (light, dark) in COLOURS.items()}
            sheet = Template(Path(__file__).with_name("theme.qss").read_text("utf-8"))
            self._application.setPalette(_palette(colours))
            self._application.setStyleSheet(sheet.substitute(colours | _signs(colours)))
        self.changed.emit()


def pen_colour(pen: int) -> QColor:
    """Gives the colour of an author's suggestions in the present theme."""
    is_dark = QApplication.palette().base().color().lightness() < 128
    return QColor(PENS[1 + (pen - 1) % (len(PENS) - 1) if pen else 0][is_dark])


def _palette(colours: dict[str, str]) -> QPalette:
    """Makes Qt's palette from the theme's named colours."""
    palette = QPalette(QColor(colours["button"]), QColor(colours["window"]))
    for name, roles in ROLES.items():
        for role in roles:
            palette.setColor(role, QColor(colours[name]))
    for role in [Role.Text, Role.WindowText, Role.ButtonText]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colours["off"]))
    return palette


def _signs(colours: dict[str, str]) -> dict[str, str]:
    """Writes the arrows and ticks of the style sheet to the cache, and gives their quoted paths.

    A style sheet takes its pictures only from files.
    """
    paths = {}
    for sign, (icon_name, colour_name) in SIGNS.items():
        colour = colours[colour_name]
        path = cache_folder() / "signs" / f"{icon_name}-{colour.removeprefix('#')}.svg"
        with suppress(OSError):
            if not path.exists():
                with replacing(path) as temporary:
                    temporary.write_bytes(drawing(icon_name, colour))
        paths[sign] = json.dumps(path.as_posix(), ensure_ascii=False)
    return paths
