"""Comments and footnotes by chapter, above the one that is chosen."""

from PySide6.QtCore import QEvent, QObject, QTimer
from PySide6.QtGui import QTextCursor
from PySide6.QtWidgets import QComboBox

from taleloom.app.story.content.anchored_comments import Comment
from taleloom.app.story.content.comment_values import comment_from
from taleloom.app.story.content.span_json import local_time
from taleloom.app.story.derived.finding import Hit
from taleloom.app.story.events import HistoryChanged, StoryEvent
from taleloom.app.story.notes import comments
from taleloom.app.story.suggestions.listing import WRITER
from taleloom.app.text.prose import counted
from taleloom.app.text.styled import Style
from taleloom.ui.desktop.page.editor import Editor
from taleloom.ui.desktop.panels.chapter_list import ChapterList, Shown, one_line
from taleloom.ui.desktop.panels.comment_form import CommentForm
from taleloom.ui.desktop.panels.following import StoryPanel
from taleloom.ui.desktop.state.open_story import OpenStory
from taleloom.ui.desktop.widgets.basic import Banner, column, faint_label, named, push_button, row

PAUSE_MILLISECONDS = 80
OPEN = "Open comments"
ALL = "All comments"
FOOTNOTES = "Footnotes"
ABOUT_COMMENTS = (
    "Select some words and press Add. A comment is private until you share it with an editor, "
    "and the model never reads it."
)
ABOUT_FOOTNOTES = (
    "Put the cursor after a word and press Add. Readers see a footnote, and the model does not."
)


class CommentsPanel(StoryPanel):
    """The list of comments or of footnotes, in the order of the book."""

    def __init__(self, opened: OpenStory, editor: Editor) -> None:
        super().__init__(opened)
        self._editor = editor
        self._notes: dict[str, Comment] = {}
        self._numbers: dict[str, int] = {}  # of the footnotes
        self.banner = Banner()
        self.kind = named("What to list", QComboBox())
        self.kind.addItems([OPEN, ALL, FOOTNOTES])
        self.kind.currentIndexChanged.connect(self.refresh)
        self.about = faint_label("")
        self.list = ChapterList("Comments", self._describe)
        self.list.chosen.connect(self._go_to)
        self.form = CommentForm(opened, self.banner)
        self.form.dealt_with.connect(lambda: self._go_to(self.list.current))
        self.list.activated.connect(lambda: self.form.begin_typing())
        self._added = ""  # the id of a note that has just been added
        top = row(self.kind, push_button("Add", lambda: self.add(self._listed_kind)))
        top.setStretch(0, 1)
        column(self, self.banner, top, self.about, self.list, self.form, stretch={self.list: 1})
        self._pause = QTimer(self, singleShot=True, interval=PAUSE_MILLISECONDS)
        self._pause.timeout.connect(self._follow_cursor)
        editor.moved.connect(self._pause.start)
        editor.installEventFilter(self)
        # Listing a book's comments takes too long to do at each keystroke on the page.
        opened.settled.connect(self._refresh_if_shown)
        opened.announced.connect(self._follow_comments)
        opened.subscribe(self, self.banner.hide_refusal, HistoryChanged)

    def add(self, kind: Style = "comment") -> None:
        """Adds an empty note to the selection, or else to the word at the cursor."""
        start, end = self._editor.selection
        if start == end:
            start, end = self._editor.typist.word_at(end)
        if start == end and self._opened.story.passages.slice(max(0, end - 1), end).strip():
            start -= 1  # as after a full stop
        with self.banner.catching():
            comment = comments.add_comment(self._opened.story, start, end, "", kind)
            self._editor.select(end, end)
            self.show_note(comment.id)
            self.form.box.setFocus()
            self._added = comment.id

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Takes back a note that has been left without words, once the writer is on the page."""
        if event.type() == QEvent.Type.FocusIn and self._added and not self._opened.closed:
            story = self._opened.story
            added = self._added
            self._added = ""
            for note in comments.notes_of(story):
                if note.id == added and not note.words.strip() and not note.value.replies:
                    comments.delete_comment(story, note)
        return False

    def show_note(self, id_: str) -> None:
        """Chooses a comment or a footnote, in a list that has it."""
        note = next(
            (each for each in comments.notes_of(self._opened.story) if each.id == id_), None
        )
        if note and not self._is_listed(note):
            kind = FOOTNOTES if note.kind == "footnote" else ALL if note.value.is_resolved else OPEN
            self.kind.setCurrentText(kind)
        self.refresh()
        self.list.choose(id_)
        self.form.show_note(note)

    def go_on(self) -> None:
        """Goes to the next open comment after the cursor, or else to the first."""
        cursor, end = self._editor.selection
        every = comments.comments_of(self._opened.story)
        found = [each for each in every if not each.value.is_resolved]
        ids = [each.id for each in found]
        later = [each.id for each in found if each.start >= cursor]
        if self.list.current in later and cursor != end:
            later = ids[ids.index(self.list.current) + 1 :]
        for id_ in [*later, *ids][:1]:
            self.show_note(id_)
            self._go_to(id_)

    def show_hit(self, hit: Hit) -> None:
        """Chooses the note in which Find has found something, and selects those words."""
        if not hit.comment:
            return
        self.show_note(hit.comment.id)
        words = hit.comment.words
        found = words[hit.start : hit.end]
        self.form.box.moveCursor(QTextCursor.MoveOperation.Start)
        for _ in range(words.casefold().count(found.casefold(), 0, hit.end)):
            self.form.box.find(found)

    def refresh(self) -> None:
        """Lists the notes as the story has them. If the chosen one is gone, the next is chosen."""
        story = self._opened.story
        before = self.list.ids
        current = self.list.current
        self._notes = {each.id: each for each in comments.notes_of(story) if self._is_listed(each)}
        by_end = sorted(self._notes.values(), key=lambda each: each.end)
        self._numbers = {each.id: number for number, each in enumerate(by_end, 1)}
        self.list.show_places(story, [(each.start, id_) for id_, each in self._notes.items()])
        candidates = [*before[before.index(current) :], *before[::-1]] if current else []
        chosen = next((id_ for id_ in [*candidates, *self._notes] if id_ in self._notes), "")
        self.list.choose(chosen)
        self.form.show_note(self._notes.get(chosen))
        self.about.setText(ABOUT_FOOTNOTES if self._listed_kind == "footnote" else ABOUT_COMMENTS)
        self.about.setVisible(not self._notes)

    @property
    def _listed_kind(self) -> Style:
        """Whether comments are listed, or footnotes."""
        return "footnote" if self.kind.currentText() == FOOTNOTES else "comment"

    def _is_listed(self, note: Comment) -> bool:
        """Tells whether the chosen list has a note."""
        is_hidden = note.value.is_resolved and self.kind.currentText() == OPEN
        return note.kind == self._listed_kind and not is_hidden and not note.value.lore

    def _describe(self, id_: str) -> Shown:
        """Words a note for its row."""
        note = self._notes[id_]
        value = note.value
        if note.kind == "footnote":
            about = one_line(self._opened.story.passages.slice(note.start, note.end))
            words = one_line(self.form.as_shown(note))
            return Shown(str(self._numbers[id_]), f"after “{about}”", [(words, "plain")])
        facts = [
            local_time(value.time, "%d %b"),
            counted(len(value.replies), "reply", "replies") if value.replies else "",
            "resolved" * value.is_resolved,
            "shared" * (value.is_shared and not value.author),
        ]
        words = one_line(value.words.strip()) or "Empty comment"
        about = one_line(self._opened.story.passages.slice(note.start, note.end))
        facts.append(f"on “{about}”")
        return Shown(value.author or WRITER, " · ".join(filter(None, facts)), [(words, "plain")])

    def _go_to(self, id_: str) -> None:
        """Selects the words that a note is about, wherever they are by now."""
        for note in comments.notes_of(self._opened.story):
            if note.id == id_:
                self._editor.select(note.start, note.end)
                self.form.show_note(note)

    def _follow_comments(self, event: StoryEvent) -> None:
        """Follows a change of a note at once."""
        if isinstance(event, HistoryChanged) and event.kind in ("comment", "returned"):
            self._refresh_if_shown()

    def _follow_cursor(self) -> None:
        """Chooses the last listed note that the page's cursor is in."""
        if self._opened.closed or not (self.isVisible() and self._editor.hasFocus()):
            return
        cursor, _ = self._editor.selection
        spans = self._opened.story.passages.styled(cursor, cursor + 1).spans
        here = [comment_from(span.value).id for span in spans if span.style == self._listed_kind]
        if here and here[-1] in self._notes:
            self.list.choose(here[-1])
            self.form.show_note(self._notes[here[-1]])
