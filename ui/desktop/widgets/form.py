"""Controls made from declared settings."""

from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import Field, fields, replace
from functools import partial
from typing import Any, Literal, NamedTuple, get_args, get_origin

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QFrame,
    QLineEdit,
    QPlainTextEdit,
    QScrollArea,
    QSizePolicy,
    QSpinBox,
    QWidget,
)

from taleloom.app.settings.groups import label, split_commas
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    column,
    exact_text,
    plain_label,
    tip_text,
    title_label,
)

LIST_HEIGHT = 72
PROSE_HEIGHT = 96

Report = Callable[[Callable[[], object]], None]  # is given a way to read the new value


class _Control(NamedTuple):
    """The widget that edits one setting, and the way to show a value in it."""

    widget: QWidget
    show: Callable[[Any], None]


class Form(QWidget):
    """A form that edits a group of settings, with a control for each.

    A value that the group refuses is reported and not taken.
    """

    changed = Signal(object)

    def __init__(self, group: Any, most: dict[str, int] | None = None) -> None:
        """Builds a control for each setting of a group.

        `most` gives some numbers, by name, another highest value than the declared one.
        """
        super().__init__()
        most = most or {}
        self._value = group()
        self._is_showing = False  # while the program, and not the writer, changes the controls
        self.controls: dict[str, QWidget] = {}
        self._labels: dict[str, QWidget] = {}
        self._setters: dict[str, Callable[[Any], None]] = {}
        self._headings: dict[str, QWidget] = {}  # by the first setting under each
        self.banner = Banner()
        inner = QWidget()
        self.rows = QFormLayout(inner)
        self.rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        for declared in fields(group):
            self._add_setting(declared, most.get(declared.name))
        scroll = QScrollArea(widgetResizable=True)
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll.setWidget(inner)
        column(self, self.banner, scroll).setContentsMargins(0, 0, 0, 0)

    def show_value(self, value: Any) -> None:
        """Shows a group's values in the controls, without emitting `changed`."""
        self._value = value
        self._is_showing = True
        for name, show in self._setters.items():
            show(getattr(value, name))
        self._is_showing = False
        self.banner.hide()

    def disable(self, reasons: dict[str, str]) -> None:
        """Greys out the named controls, each with its reason as a tool tip, and enables the rest.

        Their values are kept.
        """
        for declared in fields(self._value):
            tip = reasons.get(declared.name, declared.metadata["about"])
            for widget in self._widgets_of(declared.name):
                widget.setEnabled(declared.name not in reasons)
                widget.setToolTip(tip_text(tip))

    def show_only(self, names: Container[str]) -> None:
        """Shows the named settings and hides the others, which keep their values.

        A section with nothing in it loses its heading.
        """
        heading = None
        used_headings = set()
        for declared in fields(self._value):
            heading = self._headings.get(declared.name, heading)
            is_shown = declared.name in names
            if is_shown:
                used_headings.add(heading)
            for widget in self._widgets_of(declared.name):
                self.rows.setRowVisible(widget, is_shown)
        for heading in self._headings.values():
            self.rows.setRowVisible(heading, heading in used_headings)

    def add_unfolding(self, unfold: Callable[[bool], object]) -> QCheckBox:
        """Adds a last row with the box "Show all settings", which calls `unfold`."""
        box = QCheckBox("Show all settings")
        self.rows.addRow(box)
        box.toggled.connect(unfold)
        return box

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Keeps the wheel from a control without the focus, so that scrolling changes nothing."""
        is_wheel = event.type() == QEvent.Type.Wheel
        if is_wheel and isinstance(watched, QWidget) and not watched.hasFocus():
            event.ignore()
            return True
        return False

    def _widgets_of(self, name: str) -> list[QWidget]:
        """Gives a setting's control, and its label if it has one."""
        if name in self._labels:
            return [self.controls[name], self._labels[name]]
        return [self.controls[name]]

    def _add_setting(self, declared: Field[Any], most: int | None) -> None:
        """Adds a setting's control and label, below a heading if the setting begins a section."""
        name = declared.name
        if section := declared.metadata.get("section"):
            heading = title_label(section)
            heading.setContentsMargins(0, 8, 0, 0)
            self.rows.addRow(heading)
            self._headings[name] = heading
        widget, show = _control(declared, partial(self._take, name), most)
        self.controls[name] = widget
        self._setters[name] = show
        widget.setAccessibleName(label(declared))
        widget.setToolTip(tip_text(declared.metadata["about"]))
        if isinstance(widget, QSpinBox | QDoubleSpinBox | QComboBox):
            widget.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
            widget.installEventFilter(self)
        if isinstance(widget, QPlainTextEdit):
            self._labels[name] = plain_label(label(declared))
            self.rows.addRow(self._labels[name])
            self.rows.addRow(widget)
        elif isinstance(widget, QCheckBox):
            self.rows.addRow(widget)
        else:
            self.rows.addRow(label(declared), widget)
            self._labels[name] = self.rows.labelForField(widget)

    def _take(self, name: str, read: Callable[[], object]) -> None:
        """Reads a changed control and emits `changed`, or shows why its value is refused."""
        if self._is_showing:
            return
        with self.banner.catching():
            self._value = replace(self._value, **{name: read()})
            self.banner.hide()
            self.changed.emit(self._value)


def _control(declared: Field[Any], report: Report, most: int | None) -> _Control:
    """Makes the control that suits a setting's type, and has it report each change."""
    kind = declared.type
    metadata = declared.metadata
    if kind is bool:
        return _check_box(label(declared), report)
    if get_origin(kind) is Literal:
        return _choice_box(get_args(kind), report)
    if kind in (int, float):
        lowest, highest = metadata["within"]
        return _number_box(lowest, most or highest, report, is_whole=kind is int)
    if get_origin(kind) is tuple:
        if metadata.get("commas"):
            return _line(report, parse=split_commas, to_text=", ".join, hint="Separated by commas")
        return _list_box(metadata["about"], report)
    if metadata.get("prose"):
        return _prose_box(metadata["about"], report)
    if kind is str:
        return _line(report, parse=str, to_text=str)
    return _line(report, parse=_optional_number, to_text=_optional_text, hint="Random")


def _check_box(title: str, report: Report) -> _Control:
    """Makes the control for a setting that is on or off."""
    box = QCheckBox(title)
    box.toggled.connect(lambda: report(box.isChecked))
    return _Control(box, box.setChecked)


def _choice_box(options: tuple[str, ...], report: Report) -> _Control:
    """Makes the control for a setting that is one of a few words."""
    box = QComboBox()
    box.addItems([option.capitalize() for option in options])
    box.currentIndexChanged.connect(lambda: report(lambda: box.currentText().lower()))
    return _Control(box, lambda option: box.setCurrentText(option.capitalize()))


def _number_box(lowest: float, highest: float, report: Report, *, is_whole: bool) -> _Control:
    """Makes the control for a number within limits."""
    box: Any = QSpinBox() if is_whole else QDoubleSpinBox(decimals=3, singleStep=0.05)
    box.setRange(lowest, highest)
    box.valueChanged.connect(lambda: report(box.value))
    return _Control(box, box.setValue)


def _line(
    report: Report, *, parse: Callable[[str], object], to_text: Callable[[Any], str], hint: str = ""
) -> _Control:
    """Makes the control for a value that is typed on one line."""
    line = QLineEdit(placeholderText=hint)

    def read() -> object:
        """Gives the value that the line holds."""
        return parse(line.text())

    def show(value: Any) -> None:
        """Shows a value. A line that means it already keeps its text and its cursor."""
        with suppress(TaleloomError):
            if value == read():
                return
        line.setText(to_text(value))

    line.textChanged.connect(lambda: report(read))
    return _Control(line, show)


def _prose_box(about: str, report: Report) -> _Control:
    """Makes the control for a text of several lines."""
    box = QPlainTextEdit(tabChangesFocus=True, placeholderText=about)
    box.setMinimumHeight(PROSE_HEIGHT)

    def show(text: str) -> None:
        """Puts a text in the box, unless it is there already."""
        if text != exact_text(box):
            box.setPlainText(text)

    box.textChanged.connect(lambda: report(lambda: exact_text(box)))
    return _Control(box, show)


def _list_box(about: str, report: Report) -> _Control:
    """Makes the control for a list, with an item on each line and \\n for a line break in one."""
    box = QPlainTextEdit(tabChangesFocus=True, placeholderText=f"{about} One on each line.")
    box.setFixedHeight(LIST_HEIGHT)
    box.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)

    def read() -> tuple[str, ...]:
        """Gives the box's lines as the items of a list."""
        lines = exact_text(box).split("\n")
        return tuple(line.replace("\\n", "\n") for line in lines if line)

    def show(items: tuple[str, ...]) -> None:
        """Puts the items in the box, unless they are there already."""
        if items != read():
            box.setPlainText("\n".join(item.replace("\n", "\\n") for item in items))

    box.textChanged.connect(lambda: report(read))
    return _Control(box, show)


def _optional_text(number: int | None) -> str:
    """Writes a number for a line, and nothing for None."""
    return "" if number is None else str(number)


def _optional_number(text: str) -> int | None:
    """Reads a whole number, or None from a blank text."""
    try:
        return int(text) if text.strip() else None
    except ValueError:
        raise TaleloomError(f"'{text}' is not a whole number.") from None
