"""Revises the selection by an instruction, and shows the difference to accept or refuse."""

from collections.abc import Iterator
from dataclasses import replace

from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QCheckBox, QComboBox, QTextEdit

from taleloom.app.generation.request import Request
from taleloom.app.models.loading import LoadedModel
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.history.steps import Kind
from taleloom.app.text.differences import differences
from taleloom.app.text.styled import EMPHASES, cut, in_place_of, joined, runs
from taleloom.app.turn import commands
from taleloom.app.turn.revising import revision_parts
from taleloom.app.writing.asking.instructions import LONGEST_INSTRUCTION
from taleloom.app.writing.asking.saved_instructions import keep_instruction, saved_instructions
from taleloom.app.writing.passage import tasks
from taleloom.app.writing.passage.alternatives import Alternatives
from taleloom.app.writing.passage.tasks import Task
from taleloom.app.writing.passage.typesetting import typesetter_at
from taleloom.ui.desktop.dialogs.asking import AskingDialog
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.state.asker import Asker
from taleloom.ui.desktop.widgets.basic import column, named, push_button, row

SIZE = (720, 480)
PADDING = 12
THIN_SPACE = "\u2009"
COLOURS = {"removed": QColor(220, 70, 50, 50), "added": QColor(60, 180, 110, 70)}


class ReviseDialog(AskingDialog):
    """A dialog that shows the model's revision of the selection before it replaces anything.

    With a kind other than "custom", it has no instruction to ask for.
    """

    warns_at_once = True

    def __init__(self, editor: Editor, asker: Asker, kind: Kind = "custom") -> None:
        verb = "Revise" if kind == "custom" else kind.capitalize()
        super().__init__(
            editor, verb, SIZE, asker, ask_label=verb, take_label="Accept", cancel_label="Refuse"
        )
        self._story = editor.story
        self._face = editor.face
        self._kind = kind
        self._selection = editor.selection
        self._answers: list[tuple[Task, str]] = []  # for each part that has been revised
        self._answered = ""  # the instruction that they answer
        task = tasks.revise(self._story, kind, *self._selection)
        self._range = (task.start, task.end)
        selected = self._story.passages.styled(*self._range)
        self._old = in_place_of(selected, without_marks(selected))
        self.instruction = _instruction_box()
        self.instruction.editTextChanged.connect(self.update_buttons)
        self.save = push_button("Save Instruction", self._save_or_forget)
        self.view = named("The difference", QTextEdit(readOnly=True))
        self.as_result = QCheckBox("Show the result")
        self.as_result.toggled.connect(self._show_difference)
        asker.grew.connect(self._show_growing)
        asker.busy_changed.connect(self._show_difference)
        self._lay_out()
        self._list_saved("")
        self._show_difference()

    def ask(self) -> None:
        """Has the model revise the selection, in parts if it is long, and changes no text."""
        instruction = self.instruction.currentText() if self._kind == "custom" else ""
        settings = replace(self._story.settings, count=1)
        command = commands.revise(self._story, settings, self._kind, self._selection, instruction)
        loaded = self.asker.model
        parts = revision_parts(self._story, command.task, loaded) if loaded else [command.task]
        limit = loaded.model.context_limit if loaded else 0
        inputs = [tasks.task_input(self._story, part, settings, limit) for part in parts]

        def make_requests(loaded: LoadedModel) -> Iterator[Request]:
            """Builds the request for each part."""
            return (tasks.request_for(loaded, asked)[0] for asked in inputs)

        def keep(answers: list[str]) -> None:
            """Takes the model's answers, together with the tasks that they answer."""
            self._answered = instruction
            self._keep(list(zip(parts, map(str.strip, answers), strict=True)))

        self.asker.ask_each("Revising", make_requests, keep)

    def has_answer(self) -> bool:
        """Tells whether the model has given a revision that changes something."""
        return bool(self._answers)

    def take(self) -> None:
        """Replaces the selection with the revision, and closes the dialog."""
        for task, answer in reversed(self._answers):
            alternatives = Alternatives(self._story, task, 1)
            alternatives.receive(0, answer, [], last=True)
            alternatives.close()
        self.accept()

    def update_buttons(self) -> None:
        """Offers to save or forget the instruction, and chooses the button that Enter presses.

        Enter asks, until there is an answer to this very instruction.
        """
        super().update_buttons()
        instruction = self.instruction.currentText()
        is_saved = self.instruction.findText(instruction.strip()) >= 0
        self.save.setText("Forget Instruction" if is_saved else "Save Instruction")
        self.save.setEnabled(bool(instruction.strip()))
        is_answered = self.has_answer() and instruction == self._answered
        self.take_button.setAutoDefault(False)
        self.take_button.setDefault(is_answered)
        self.ask_button.setDefault(not is_answered)

    def _lay_out(self) -> None:
        """Puts the instruction, if this kind takes one, above the difference."""
        self.view.setProperty("framed", True)
        self.view.setFont(self._face.font)
        self.view.document().setDocumentMargin(PADDING)
        top = row(self.instruction, self.save, self.ask_button)
        top.setStretchFactor(self.instruction, 1)
        bottom = row(self.as_result, self.box)
        column(self, self.banner, top, self.view, bottom, stretch={self.view: 1})
        if self._kind == "custom":
            self.instruction.setFocus()
        else:
            self.instruction.hide()
            self.save.hide()
            self.ask_button.setFocus()

    def _keep(self, answers: list[tuple[Task, str]]) -> None:
        """Keeps the model's answers, or says that they change nothing."""
        self._answers = [(task, answer) for task, answer in answers if answer]
        if all(change == "kept" for change, _ in differences(self._old, self._revised())):
            self._answers = []
            self.banner.show_note("The model changed nothing. Try again, or in other words.")

    def _revised(self) -> str:
        """Gives the selection as it would be with the answers."""
        if not self._answers:
            return self._old
        done, end = self._range
        pieces = []
        for task, answer in self._answers:
            pieces += [self._story.passages.styled(done, task.start), self._typeset(answer)]
            done = task.end
        return joined([*pieces, self._story.passages.styled(done, end)])

    def _typeset(self, text: str) -> str:
        """Gives the model's text with the quotes and emphasis that it would have on the page."""
        return typesetter_at(self._story, *self._range).read(text, last=True)

    def _show_growing(self, answer: str) -> None:
        """Shows the answer that is being written."""
        self.view.setPlainText(self._typeset(answer))

    def _show_difference(self) -> None:
        """Shows what the answer removes and adds, or only its result if the writer prefers."""
        self.view.clear()
        cursor = QTextCursor(self.view.document())
        plain = QTextCharFormat()
        new = self._revised()
        old = new if self.as_result.isChecked() else self._old
        previous_change = "kept"
        for change, text in differences(old, new):
            if change in COLOURS and text.strip():  # a space before a change is not marked
                space = text[: len(text) - len(text.lstrip())]
                cursor.insertText(space, plain)
                text = cut(text, len(space))
            if previous_change == "removed" and change == "added":
                if text == new:  # nothing is kept
                    cursor.insertText("\n\n", plain)
                elif not cursor.block().text().endswith(" "):
                    cursor.insertText(THIN_SPACE, plain)
            self._insert_marked(cursor, text, change)
            previous_change = change
        self.view.moveCursor(QTextCursor.MoveOperation.Start)

    def _insert_marked(self, cursor: QTextCursor, text: str, change: str) -> None:
        """Inserts a text with its emphasis, coloured if it is added and struck out if removed."""
        style = QTextCharFormat()
        style.setFontStrikeOut(change == "removed")
        if change in COLOURS:
            style.setBackground(COLOURS[change])
        for words, emphases in runs(text, EMPHASES):
            emphasised = QTextCharFormat(style)
            for emphasis in emphases:
                emphasised.merge(self._face.of_span(emphasis))
            cursor.insertText(words, emphasised)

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
        self.update_buttons()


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
