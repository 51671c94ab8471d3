"""Shows how an entry differs between two drafts, word by word, and restores single paragraphs."""

from functools import partial

from PySide6.QtCore import QTimer, QUrl, Signal
from PySide6.QtGui import QColor, QTextBlockFormat, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextBrowser

from taleloom.app.story.content.pictures import marks_named
from taleloom.app.story.drafts.comparing import Hunk, footnotes_in, has_moved, hunks
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.outline.lines import HASHES
from taleloom.app.text.differences import Change, differences
from taleloom.app.text.styled import EMPHASES, Cutter, Styled, cut, runs
from taleloom.ui.desktop.page.typeface import Typeface
from taleloom.ui.desktop.widgets.emphasis_box import letters_with

PADDING = 18
LINE_HEIGHT = 112  # per cent
PARAGRAPH_GAP = 9
LONGEST = 400_000  # characters that are shown
COLOURS: dict[Change, QColor] = {
    "removed": QColor(220, 70, 50, 50),
    "added": QColor(60, 180, 110, 70),
}
TOO_LONG = "This is too long to show at once. Choose one of its chapters or scenes."


class DifferenceView(QTextBrowser):
    """An entry's text with what has gone struck out, and what has come tinted."""

    restore_asked = Signal(object)  # a `Hunk`, counted in the two drafts

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self._hunks: list[Hunk] = []
        self._id = ""  # of the entry that is shown
        self.setAccessibleName("The difference")
        self.document().setDocumentMargin(PADDING)
        self.anchorClicked.connect(self._ask_to_restore)

    def show_entry(
        self,
        old: Draft,
        new: Draft,
        id_: str,
        face: Typeface,
        *,
        may_restore: bool,
        is_marked: bool = True,
    ) -> None:
        """Shows an entry of either draft or both. Unless it `is_marked`, it shows as it was."""
        old_start, old_text = _text_of(old, id_)
        new_start, new_text = _text_of(new, id_)
        scrolled = self.verticalScrollBar().value() if id_ == self._id else None
        self._id = id_
        self._hunks = []
        self.clear()
        self.document().setDefaultFont(face.font)
        if max(len(old_text), len(new_text)) > LONGEST:
            self.setPlainText(TOO_LONG)
            return
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        cutters = (Cutter(old_text), Cutter(new_text))
        first_change = None
        for hunk in hunks(old_text, new_text):
            before = _without_gap(cutters[0].cut(*hunk.old))
            after = _without_gap(cutters[1].cut(*hunk.new))
            if not before and not (is_marked and after):
                continue
            _begin_paragraph(cursor)
            if hunk.differs and first_change is None:
                first_change = cursor.position()
            if hunk.differs and is_marked:
                for change, text in differences(before, after):
                    _insert(cursor, text, change)
                self._add_footnotes(cursor, footnotes_in(before), footnotes_in(after))
            else:
                _insert(cursor, before, "kept")
            (old_first, old_last), (new_first, new_last), _ = hunk
            in_old = (old_start + old_first, old_start + old_last)
            in_new = (new_start + new_first, new_start + new_last)
            if hunk.differs and is_marked and has_moved(old, new, in_old, in_new):
                self._add_remark(cursor, "Moved to here" if after else "Moved away")
            elif hunk.differs and may_restore and id_ in old.by_id and id_ in new.by_id:
                self._add_link(cursor, len(self._hunks))
                self._hunks.append(Hunk(in_old, in_new, True))
        cursor.endEditBlock()
        cursor.setPosition(first_change or 0)
        self.setTextCursor(cursor)
        QTimer.singleShot(0, self, partial(self._scroll, scrolled))  # once it has its size

    def _scroll(self, scrolled: int | None) -> None:
        """Scrolls to where the view was, or else to the cursor, which is at the first change."""
        top = self.document().documentLayout().blockBoundingRect(self.textCursor().block()).top()
        self.verticalScrollBar().setValue(
            round(top) - 3 * PADDING if scrolled is None else scrolled
        )

    def _add_footnotes(self, cursor: QTextCursor, old: str, new: str) -> None:
        """Ends a paragraph with the difference in its footnotes, if there is one."""
        if old != new:
            self._add_remark(cursor, "Footnote: ")
            for change, text in differences(old, new):
                _insert(cursor, text, change)

    def _add_remark(self, cursor: QTextCursor, words: str) -> None:
        """Ends a paragraph with some faint words about it."""
        faint = QTextCharFormat()
        faint.setFont(self.font())
        faint.setForeground(self.palette().placeholderText())
        cursor.insertText(f"  {words}", faint)

    def _add_link(self, cursor: QTextCursor, number: int) -> None:
        """Ends a changed paragraph with the link that restores it."""
        link = QTextCharFormat()
        link.setFont(self.font())
        link.setForeground(self.palette().link())
        link.setAnchor(True)
        link.setAnchorHref(f"#{number}")
        link.setToolTip("Make this paragraph what it was.")
        cursor.insertText("  ", QTextCharFormat())
        cursor.insertText("Restore", link)

    def _ask_to_restore(self, address: QUrl) -> None:
        """Reports a click on a paragraph's link."""
        self.restore_asked.emit(self._hunks[int(address.fragment())])


def _text_of(draft: Draft, id_: str) -> tuple[int, Styled]:
    """Gives where an entry's words begin in a draft, and those words. A missing one has none."""
    if id_ not in draft.by_id:
        return 0, Styled()
    start, end = draft.whole_range(draft.by_id[id_])
    return start, draft.passages.styled(start, end)


def _without_gap(text: Styled) -> Styled:
    """Takes the line breaks before some paragraphs away, and the # of a heading."""
    start = len(text) - len(text.lstrip("\n"))
    hashes = HASHES.match(text, start)
    return cut(text, hashes.end() if hashes else start)


def _begin_paragraph(cursor: QTextCursor) -> None:
    """Begins a paragraph, with some space below it."""
    layout = QTextBlockFormat()
    layout.setBottomMargin(PARAGRAPH_GAP)
    layout.setLineHeight(LINE_HEIGHT, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value)
    if cursor.position():
        cursor.insertBlock(layout, QTextCharFormat())
    else:
        cursor.setBlockFormat(layout)


def _insert(cursor: QTextCursor, text: str, change: Change) -> None:
    """Inserts a text with its emphasis, tinted if it is added and struck out if removed."""
    for words, emphases in runs(text, EMPHASES):
        letters = letters_with(emphases)
        letters.setFontStrikeOut(change == "removed")
        if change in COLOURS:
            letters.setBackground(COLOURS[change])
        cursor.insertText(
            marks_named(words).replace("\n\n", "\n" if change == "kept" else "¶\n"), letters
        )
