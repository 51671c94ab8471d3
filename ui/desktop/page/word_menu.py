"""What a word offers: corrections, other words, its notes, and what else the model considered."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QAction, QHelpEvent
from PySide6.QtWidgets import QMenu, QToolTip

from taleloom.app.checking.finding import Finding
from taleloom.app.saving.keys import DICTIONARY
from taleloom.app.story.content.comment_values import comment_from
from taleloom.app.story.content.pictures import without_marks
from taleloom.app.story.content.span_json import local_time
from taleloom.app.story.content.suggestion_values import suggestion_from
from taleloom.app.story.derived.origins import token_at
from taleloom.app.story.derived.standing_lore import named_at
from taleloom.app.story.suggestions.listing import WRITER
from taleloom.app.text.styled import OF_NOTES, OF_SUGGESTIONS, Span
from taleloom.app.turn import commands
from taleloom.ui.desktop.page.corrector import Corrector
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.page.marks import Marks
from taleloom.ui.desktop.page.typist import LONGEST_WORD
from taleloom.ui.desktop.state.workspace import Workspace
from taleloom.ui.desktop.widgets.basic import menu_text, tip_text

LONGEST_TIP = 600  # characters of a lore entry


class WordMenu(QObject):
    """The page's context menu, the menu of a token's alternatives, and the tips of comments."""

    lore_asked = Signal(int)  # an entry's id

    def __init__(
        self, workspace: Workspace, editor: Editor, marks: Marks, corrector: Corrector
    ) -> None:
        super().__init__(editor)
        self._editor = editor
        self._marks = marks
        self._corrector = corrector
        self._opened = workspace.opened
        self._writing = workspace.writing
        self._worker = workspace.worker
        self.usual: list[QAction] = []  # what the context menu always has
        self.for_pictures: list[QAction] = []
        self.for_suggestions: list[QAction] = []
        editor.customContextMenuRequested.connect(self._show_context_menu)
        editor.clicked.connect(self._show_if_coloured)
        editor.viewport().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Shows the notes and findings under the pointer, and whose a suggestion is."""
        if isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip:
            at = self._editor.position_at(event.pos())
            spans = self._opened.story.passages.styled(max(0, at - 1), at + 1).spans
            told = [*map(_tip_for, spans), *(each.message for each in self._findings_at(at))]
            for entry in named_at(self._opened.story, at).values():
                words = without_marks(entry.text)[:LONGEST_TIP]
                told.append(f"{entry.title}{' (still secret)' * entry.secret}: {words}")
            tips = map(tip_text, dict.fromkeys(filter(None, told)))
            QToolTip.showText(event.globalPos(), "".join(tips), self._editor)
        return False

    def show_at_cursor(self) -> None:
        """Pops up what else the model considered for the word at the cursor."""
        with self._menu() as menu:
            if not self._add_considered(menu):
                menu.addAction("The model did not write this word lately").setEnabled(False)

    def ask_for_others(self) -> None:
        """Has the model find other words for the one at the cursor, and pops them up."""
        from taleloom.app.checking.other_words import other_words, place_at

        if not self._writing.ready() or not (loaded := self._worker.model):
            return
        self._writing.cancel()
        is_word = self._marks.speller.knows if self._marks.speller else bool
        with self._opened.banner.catching():
            place = place_at(self._opened.story, self._editor.selection[0])
            self._worker.perform(
                lambda turn, _: other_words(loaded, place, is_word, turn.is_stopped),
                partial(self._offer_others, place.start, place.word),
            )

    def _offer_others(self, start: int, word: str, others: list[str]) -> None:
        """Pops up other words for one, unless it has been changed meanwhile."""
        end = start + len(word)
        if self._opened.story.passages.slice(start, end) != word:
            return
        with self._menu() as menu:
            for other in others:
                menu.addAction(menu_text(other), partial(self._respell, start, end, other))
            if not others:
                menu.addAction("The model knows no other word here").setEnabled(False)

    def _show_if_coloured(self) -> None:
        """Pops up a clicked word's alternatives, while words are coloured by their chances."""
        if self._marks.show_chances:
            with self._menu() as menu:
                self._add_considered(menu)

    def _show_context_menu(self, point: QPoint) -> None:
        """Pops up the menu for a right click, which moves the cursor unless text is selected."""
        if not self._editor.has_selection:
            position = self._editor.position_at(point)
            self._editor.select(position, position)
        with self._menu() as menu:
            if self._editor.picture_at_cursor is not None:
                menu.addActions(self.for_pictures)
            start, end = self._editor.selection
            near = self._opened.story.passages.styled(
                max(0, start - 1), min(end, start + LONGEST_WORD) + 1
            )
            if any(span.style in OF_SUGGESTIONS for span in near.spans):
                menu.addActions(self.for_suggestions)
                menu.addSeparator()
            self._add_spellings(menu)
            self._add_findings(menu)
            for id_, entry in named_at(self._opened.story, start).items():
                title = menu_text(f"Show “{entry.title}” in Lore")
                menu.addAction(title, partial(self.lore_asked.emit, id_))
            considered = QMenu("The Model &Considered", menu)
            if self._add_considered(considered):
                menu.addMenu(considered)
            menu.addSeparator()
            menu.addActions(self.usual)

    @contextmanager
    def _menu(self) -> Iterator[QMenu]:
        """Gives a menu to fill, and then pops it up at the cursor unless it is empty.

        It closes if the text changes under it.
        """
        menu = QMenu(self._editor)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        yield menu
        if menu.isEmpty():
            menu.deleteLater()
            return
        self._opened.edited.connect(menu.close)
        menu.popup(self._editor.viewport().mapToGlobal(self._editor.cursorRect().bottomLeft()))

    def _add_considered(self, menu: QMenu) -> bool:
        """Adds the tokens that the model considered at the cursor. False if there are none."""
        position, _ = self._editor.selection
        token = token_at(self._opened.story, position)
        if not token or not token.considered.others:
            return False
        chosen, chance, others = token.considered
        for text, share in (dict(others) | {chosen: chance}).items():
            shown = text.replace("\n", "¶").replace("\t", "→").strip() or "␣"
            action = menu.addAction(f"{menu_text(shown)}\t{share:.1%}")
            action.setCheckable(text == chosen)
            action.setChecked(True)
            command = commands.rewrite_from(
                self._writing.settings, token.start, token.run_end, text
            )
            action.triggered.connect(partial(self._writing.start, command))
        return True

    def _add_spellings(self, menu: QMenu) -> None:
        """Adds corrections for a misspelt word at the cursor, and the offer to accept it."""
        speller = self._marks.speller
        if not speller:
            return
        story = self._opened.story
        position, _ = self._editor.selection
        first = max(0, position - LONGEST_WORD)
        text = story.passages.slice(first, min(story.length, position + LONGEST_WORD))
        for start, end in speller.mistakes(text):
            if start <= position - first <= end:
                word = text[start:end]
                for spelling in speller.suggestions(word):
                    respell = partial(self._respell, first + start, first + end, spelling)
                    menu.addAction(menu_text(spelling), respell)
                menu.addAction("&Add to This Story's Words", partial(self._accept, word))

    def _add_findings(self, menu: QMenu) -> None:
        """Adds what can be done with the finding that is underlined at the cursor."""
        corrector = self._corrector
        for finding in self._findings_at(self._editor.selection[0])[:1]:
            if finding.suggestion is not None:
                menu.addAction(menu_text(finding.suggestion), partial(corrector.correct, finding))
            menu.addAction("&Ignore", partial(corrector.ignore, finding))
            menu.addAction("&Never for This Book", partial(corrector.never, finding))
            menu.addSeparator()

    def _findings_at(self, position: int) -> list[Finding]:
        """Lists the findings that are underlined at a position, other than of spelling."""
        near = self._marks.findings(position, position)
        return [
            each for each in near if each.start <= position <= each.end and each.kind != "spelling"
        ]

    def _respell(self, start: int, end: int, spelling: str) -> None:
        """Types a word in place of another."""
        self._editor.select(start, end)
        self._editor.insertPlainText(spelling)

    def _accept(self, word: str) -> None:
        """Adds a word to the story's own dictionary."""
        story = self._opened.story
        story.store(DICTIONARY, [*story.stored(DICTIONARY), word])


def _tip_for(span: Span) -> str:
    """Words what a span of a note or a suggestion has to tell. Any other has nothing."""
    if span.style in OF_NOTES:
        note = comment_from(span.value)
        if note.lore:
            return f"From here on, lore changes. {note.words}"
        return f"{note.author}: {note.words}" if note.author else note.words
    if span.style in OF_SUGGESTIONS:
        value = suggestion_from(span.value)
        return f"Suggested by {value.author or WRITER.lower()}, {local_time(value.time)}"
    return ""
