"""Makes the edits that keys stand for, minding styles, quotes and the edges of paragraphs."""

from taleloom.app.story.content.inheriting import inherited
from taleloom.app.story.editing import formatting
from taleloom.app.story.editing.formatting import SEARCHED, line_at, look_at
from taleloom.app.story.editing.retyping import type_keeping_heading
from taleloom.app.story.history.steps import Edit
from taleloom.app.story.outline.lines import HASHES, ROLES, markers, typed_heading_spans
from taleloom.app.story.suggestions import typing
from taleloom.app.story.suggestions.proposing import Proposed, propose
from taleloom.app.story.suggestions.showing import Spot
from taleloom.app.text.prose import joins
from taleloom.app.text.styled import (
    EMPHASES,
    OF_HEADINGS,
    SET_APART,
    Style,
    Styled,
    cut,
    joined,
    only,
    runs,
    styled,
    without,
)
from taleloom.app.text.typography import LOOKED_BACK, Quotes, typed
from taleloom.app.writing.passage.typesetting import quotes_at
from taleloom.ui.desktop.page.view import PageView

LONGEST_WORD = 40


class Typist:
    """Changes a page's story at its cursor."""

    def __init__(self, view: PageView) -> None:
        self._view = view
        self.suggests = False  # typing makes suggestions, and leaves the text as it is
        self.erases_backwards = False  # the key at hand is Backspace
        self._chosen: dict[Style, bool] = {}  # emphasis for the next letters
        self._chosen_at = -1
        self._quotes: Quotes | None = None  # as they were when one was last typed

    @property
    def gap(self) -> str:
        """The line breaks that part paragraphs around the cursor."""
        start, _ = self._view.selection
        return formatting.paragraph_break(self._view.story, start)

    @property
    def is_proposing(self) -> bool:
        """Whether typing at the cursor changes only what is suggested."""
        view = self._view
        in_suggested = typing.is_in_suggested_words(view.story.passages, *view.spots)
        return in_suggested or (self.suggests and view.story.length > 0)

    def whole(self, start: int, end: int) -> tuple[int, int]:
        """Adjusts a range so that a heading's hidden # goes with its whole line, or else stays."""
        first_line = self._line_start(start)
        first_words = self._words_start(first_line)
        last_line = self._line_start(end)
        last_words = self._words_start(last_line)
        if last_line > start and start <= first_words:
            return first_line, (last_line if end <= last_words else end)
        return max(start, first_words), max(end, last_words)

    def type(self, letters: str) -> None:
        """Types letters in place of the selection, with the story's quotes and dashes."""
        story = self._view.story
        start, end = self._selection()
        if self.is_proposing:
            self._propose_typed(letters)
            return
        if start == end and letters.strip("*#~-— ") and (line := self._whole_break(start)):
            _, line_end = line
            self._view.put_cursor(line_end)
            self.enter(within_paragraph=False)
            _, end = self._view.selection
            start = end
        if letters in ('"', "'", "-"):
            self._quotes = quotes_at(story, start)
        if self._quotes and len(letters) == 1:
            before = story.passages.slice(max(0, start - LOOKED_BACK), start)
            taken, letters = typed(before, letters, self._quotes)
            start -= taken
        if self._chosen_at == end and self._chosen:
            letters = self._with_chosen_emphasis(inherited(story.passages, start, end, letters))
        self._replace(start, end, letters)

    def insert(self, text: str) -> None:
        """Puts text in place of the selection. A heading in it stays on a line of its own."""
        story = self._view.story
        start, end = self._selection()
        if self.is_proposing:
            self._propose(*self._view.spots, text)
            return
        if isinstance(text, Styled):
            place = without(inherited(story.passages, start, end, text), [*EMPHASES, "model"])
            text = Styled(text, [*text.spans, *place.spans])
            found = []
            if "\n" in text:
                headings = typed_heading_spans(text, lambda: story.language)
                text = Styled(text, [*text.spans, *headings])
                found = markers(text)
            begins_with_marker = bool(found) and found[0].start == 0
            ends_with_marker = bool(found) and found[-1].end == len(text)
            if begins_with_marker:
                line = self._line_start(start)
                if start == end == self._words_start(line):
                    start = line
                    end = line
                if start > line:
                    text = joined([self.gap, text])
            _, line_end = line_at(story, end, SEARCHED)
            if ends_with_marker and end < line_end:
                text = joined([text, self.gap])
        self._replace(start, end, text)

    def enter(self, within_paragraph: bool) -> None:
        """Begins a new paragraph, or only a new line. On an empty line it ends a quotation."""
        story = self._view.story
        start, end = self._selection()
        look = look_at(story, start)
        first, last = line_at(story, start, SEARCHED)
        is_before_title = look in ROLES and start == end == self._words_start(first) < last
        may_end_block = look in SET_APART and (look != "verse" or self._follows_gap(first))
        if self.is_proposing:
            self.insert("\n" if within_paragraph or look == "verse" else self.gap)
        elif is_before_title:
            story.type(first, first, Styled(self.gap))
            self._view.reveal_cursor()
        elif look in (*ROLES, "break") and end <= last:
            self._end_marker_line(start, end)
        elif may_end_block and first == last:
            formatting.set_look(story, start, start, "body")
        else:
            is_line = within_paragraph or look == "verse" or story.notes.mode == "chat"
            self._replace(start, end, "\n" if is_line else self.gap)

    def back_over_edge(self) -> bool:
        """Handles a Backspace that does more than join two paragraphs. Tells whether it has."""
        story = self._view.story
        at, _ = self._selection()
        first, last = line_at(story, at, SEARCHED)
        if at > self._words_start(first):
            return self._delete_break(at)
        before = story.passages.slice(max(0, first - 2), first)
        end_above = first - len(before) + len(before.rstrip("\n"))
        start_above = self._line_start(end_above)
        look = look_at(story, at)
        look_above = look_at(story, end_above)
        is_empty = last == at
        has_empty_line_above = before == "\n\n" and start_above == end_above
        if look in ROLES and has_empty_line_above:
            story.type(end_above, first, "")
        elif look in ROLES or (look in SET_APART and look != look_above):
            formatting.set_look(story, at, at, "body")
        elif first and look_above == "break" and not is_empty:
            self._replace(start_above, first, "")
        elif first and look_above in ROLES and not is_empty:
            self._view.put_cursor(end_above)
        else:
            return False
        return True

    def delete_over_edge(self) -> bool:
        """Handles a Delete that would join text to a heading or a break. Tells whether it has."""
        story = self._view.story
        at, _ = self._view.selection
        if self._delete_break(at):
            return True
        first, last = line_at(story, at, SEARCHED)
        after = story.passages.slice(at, min(at + 2, story.length))
        below = at + len(after) - len(after.lstrip("\n"))
        if at < last or first == last or below == at:
            return False
        _, end_below = line_at(story, below, SEARCHED)
        look_below = look_at(story, below)
        if look_below == "break":
            story.type(at, end_below, "")
        elif end_below != below and (look_at(story, at) in ROLES or look_below in ROLES):
            self._view.put_cursor(below)
        else:
            return False
        return True

    def move_selection(self, to: int) -> None:
        """Moves the selected text to a position outside it, as one step."""
        story = self._view.story
        start, end = self._selection()
        if start <= to <= end:
            return
        text = story.passages.styled(start, end)
        if self.suggests:
            propose(story, [Proposed(((start, end),), to, only(text, EMPHASES), is_move=True)])
            return
        edits = [Edit(start, text, Styled()), Edit(to, "", text)]
        story.add_step("move", sorted(edits, reverse=True), [])
        arrival = to - len(text) if to > end else to
        self._view.select(arrival, arrival + len(text))

    def has_emphasis(self, style: Style) -> bool:
        """Tells whether the selection has an emphasis, or the next letter would."""
        story = self._view.story
        start, end = self._view.selection
        if start < end:
            return formatting.has_emphasis(story, start, min(end, start + SEARCHED), style)
        given = any(span.style == style for span in inherited(story.passages, end, end, "a").spans)
        return self._chosen.get(style, given) if self._chosen_at == end else given

    def toggle_emphasis(self, style: Style) -> None:
        """Switches emphasis for the selection, the word around the cursor, or the next letters."""
        start, end = self._view.selection
        if start == end:
            word_start, word_end = self.word_at(end)
            if word_start < end < word_end:
                start = word_start
                end = word_end
        if self._view.spots[0] != self._view.spots[1] and self.is_proposing:
            self._propose_emphasis(*self._view.spots, style)
        elif start < end and self.suggests:
            self._propose_emphasis(Spot(start), Spot(end), style)
        elif start < end:
            formatting.toggle_emphasis(self._view.story, start, end, style)
        else:
            earlier = self._chosen if self._chosen_at == end else {}
            self._chosen = earlier | {style: not self.has_emphasis(style)}
            self._chosen_at = end

    def word_at(self, position: int) -> tuple[int, int]:
        """Gives the range of the word that touches a position. It is empty if none does."""
        story = self._view.story
        low = max(0, position - LONGEST_WORD)
        text = story.passages.slice(low, min(story.length, position + LONGEST_WORD))
        start = position - low
        end = start
        while start and joins(text[start - 1], "a"):
            start -= 1
        while end < len(text) and joins(text[end], "a"):
            end += 1
        return low + start, low + end

    def _propose(self, start: Spot, end: Spot, text: str) -> None:
        """Suggests a text for a range of the page, or retypes suggested words."""
        view = self._view
        story = view.story
        start = typing.settled(story.passages, start)
        if typing.is_in_suggested_words(story.passages, start, end):
            after = typing.retype(story, start, end, text)
        else:
            after = typing.suggest(story, start, end, text)
        if not text and self.erases_backwards and start.position < end.position:
            after = Spot(start.position)
        self._chosen = {}
        view.select_spots(after, after)

    def _propose_typed(self, letters: str) -> None:
        """Suggests typed letters, with the story's quotes and dashes."""
        story = self._view.story
        start, end = self._view.spots
        if letters in ('"', "'", "-"):
            self._quotes = quotes_at(story, start.position)
        if self._quotes and len(letters) == 1:
            before, suggested = typing.read_before(story.passages, start, LOOKED_BACK)
            taken, curled = typed(before, letters, self._quotes)
            if taken <= suggested:
                start = start._replace(behind=start.behind + taken)
                letters = curled
        if self._chosen_at == end.position and self._chosen:
            letters = self._with_chosen_emphasis(Styled(letters))
        self._propose(start, end, letters)

    def _propose_emphasis(self, start: Spot, end: Spot, style: Style) -> None:
        """Suggests the words of a range with an emphasis switched."""
        text = only(typing.words_between(self._view.story.passages, start, end), EMPHASES)
        has_it = all(styles for part, styles in runs(text, [style]) if part.strip())
        self._propose(start, end, without(text, [style]) if has_it else styled(text, style))

    def _selection(self) -> tuple[int, int]:
        """Gives the selected range, as an edit should take it."""
        start, end = self._view.selection
        return self.whole(start, end)

    def _replace(self, start: int, end: int, text: str) -> None:
        """Types text in place of a range, and puts the cursor after it."""
        view = self._view
        first, last = view.spots
        typing.make_way(view.story, first, last)
        after = Spot(type_keeping_heading(view.story, start, end, text), last.behind)
        self._chosen = {}
        view.select_spots(after, after)

    def _with_chosen_emphasis(self, letters: Styled) -> Styled:
        """Gives typed letters the emphasis that was switched on or off for them."""
        letters = without(letters, [*self._chosen, "model"])
        for style, is_on in self._chosen.items():
            if is_on:
                letters = styled(letters, style)
        return letters

    def _end_marker_line(self, start: int, end: int) -> None:
        """Ends a heading or a scene break in place of a range. What follows is plain text."""
        story = self._view.story
        first, last = line_at(story, start, SEARCHED)
        line = story.passages.styled(first, last + 1)
        gap = self.gap
        kept = (span._replace(start=0, end=1) for span in line.spans if span.style in OF_HEADINGS)
        rest = without(cut(line, end - first), OF_HEADINGS)
        story.type(start, first + len(line), joined([Styled(gap, kept), rest]))
        self._view.put_cursor(start + len(gap))

    def _whole_break(self, at: int) -> tuple[int, int] | None:
        """Gives the line of a scene break at a position, unless it is a lone sign.

        A lone sign may yet begin a word.
        """
        first, last = line_at(self._view.story, at, SEARCHED)
        if last - first > 2 and look_at(self._view.story, at) == "break":
            return first, last
        return None

    def _delete_break(self, at: int) -> bool:
        """Deletes the scene break at a position, and tells whether there was one."""
        line = self._whole_break(at)
        if not line:
            return False
        start, end = line
        self._replace(start, end, "")
        return True

    def _follows_gap(self, at: int) -> bool:
        """Tells whether a blank line comes right before a position."""
        return self._view.story.passages.slice(max(0, at - 2), at) == "\n\n"

    def _line_start(self, position: int) -> int:
        """Gives the start of the line that holds a position."""
        start, _ = line_at(self._view.story, position, SEARCHED)
        return start

    def _words_start(self, line_start: int) -> int:
        """Gives where the shown part of a line begins, which is after a heading's #."""
        story = self._view.story
        hashes = HASHES.match(story.passages.slice(line_start, min(line_start + 4, story.length)))
        if hashes and look_at(story, line_start) in ROLES:
            return line_start + hashes.end()
        return line_start
