"""Asks how the model is to revise, and how much."""

from PySide6.QtWidgets import QComboBox, QRadioButton

from taleloom.app.story.outline.entries import entry_at, outermost
from taleloom.app.text.prose import count_words, counted
from taleloom.app.writing.asking.instructions import LONGEST_INSTRUCTION
from taleloom.app.writing.asking.saved_instructions import keep_instruction, saved_instructions
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.state.revising import RevisingController
from taleloom.ui.desktop.widgets.basic import (
    Banner,
    Button,
    Dialog,
    column,
    faint_label,
    named,
    push_button,
    row,
)

SIZE = (620, 200)
SELECTION = "The selection"
ABOUT = (
    "The model’s changes come as suggestions, which you accept or refuse one by one. "
    "You can go on working meanwhile, and Esc stops it."
)


class ReviseDialog(Dialog):
    """A dialog with an instruction, to be followed in the selection, the scene or the chapter."""

    def __init__(self, editor: Editor, revising: RevisingController) -> None:
        super().__init__(editor, "Revise by Instruction", SIZE)
        self._revising = revising
        self.banner = Banner()
        self.instruction = _instruction_box()
        self.instruction.editTextChanged.connect(self._update_buttons)
        self.save = push_button("Save Instruction", self._save_or_forget)
        self.places: dict[QRadioButton, tuple[str, tuple[int, int]]] = {}
        for name, place in _places(editor).items():
            words = counted(count_words(editor.story.passages.slice(*place)), "word")
            self.places[QRadioButton(f"{name} ({words})")] = (name, place)
        for button in list(self.places)[:1]:
            button.setChecked(True)
        box = self.buttons(Button.Ok | Button.Cancel, self._start)
        self.go = box.button(Button.Ok)
        self.go.setText("Revise")
        top = row(self.instruction, self.save)
        top.setStretchFactor(self.instruction, 1)
        column(self, self.banner, top, *self.places, faint_label(ABOUT), box)
        if revising.warning:
            self.banner.show_note(revising.warning)
        self._list_saved("")
        self.instruction.setFocus()

    def _update_buttons(self) -> None:
        """Offers to revise by the instruction, and to save or forget it."""
        instruction = self.instruction.currentText().strip()
        is_saved = self.instruction.findText(instruction) >= 0
        self.save.setText("Forget Instruction" if is_saved else "Save Instruction")
        self.save.setEnabled(bool(instruction))
        self.go.setEnabled(bool(instruction and self.places))

    def _start(self) -> None:
        """Closes the dialog, and begins the revision."""
        name, place = next(each for button, each in self.places.items() if button.isChecked())
        instruction = self.instruction.currentText()
        self.accept()
        self._revising.start("custom", place, instruction, by_paragraph=name != SELECTION)

    def _save_or_forget(self) -> None:
        """Saves the instruction for other revisions, or forgets it if it is saved already."""
        with self.banner.catching():
            instruction = self.instruction.currentText().strip()
            is_new = self.instruction.findText(instruction) < 0
            keep_instruction(instruction, is_new)
            self._list_saved(instruction)

    def _list_saved(self, typed: str) -> None:
        """Lists the saved instructions anew, and leaves this text in the box."""
        self.instruction.clear()
        self.instruction.addItems(saved_instructions())
        self.instruction.setCurrentIndex(self.instruction.findText(typed))
        self.instruction.setEditText(typed)
        self._update_buttons()


def _instruction_box() -> QComboBox:
    """Makes the box in which an instruction is typed, or picked from the saved ones."""
    box = named("Instruction", QComboBox(editable=True))
    box.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
    box.setMinimumContentsLength(20)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    line = box.lineEdit()
    assert line
    line.setPlaceholderText("How should it change?")
    line.setMaxLength(LONGEST_INSTRUCTION)
    return box


def _places(editor: Editor) -> dict[str, tuple[int, int]]:
    """Gives the ranges that can be revised from the cursor, each under its name."""
    places = {SELECTION: editor.selection} if editor.has_selection else {}
    if entry := entry_at(editor.story.entries(), editor.selection[0]):
        chapter = outermost(entry, "chapter")
        if len(chapter.children) > 1:
            places["This scene, paragraph by paragraph"] = (entry.start, entry.end)
        places["This chapter, paragraph by paragraph"] = (chapter.start, chapter.end)
    return places
