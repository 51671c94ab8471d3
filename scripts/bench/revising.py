"""Times a merge, a comparison and a keystroke, with 5,000 suggestions and 500 comments.

The longer book is the book ten times over, each time with its letters swapped in another way, and
has ten times the suggestions and comments.
"""

import argparse
import os
import random
import re
import statistics
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase

from PySide6.QtWidgets import QApplication

from bench.studio import SETTLING_MILLISECONDS, keystrokes, pause, seconds
from taleloom.app.formats.exporting import exported
from taleloom.app.formats.read.detect import read_foreign
from taleloom.app.formats.returning.merging import Merge
from taleloom.app.formats.write.options import ExportOptions
from taleloom.app.settings.groups import LoadSettings
from taleloom.app.story.content.anchored_comments import Comment
from taleloom.app.story.content.comment_values import CommentValue
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.drafts.comparing import compared
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.drafts.snapshots import keep_snapshot, snapshot_for_editor
from taleloom.app.story.editing import rearranging
from taleloom.app.story.history.restyling import restyling
from taleloom.app.story.outline.entries import numbered
from taleloom.app.story.outline.lines import markers
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.deciding import accept
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.story.suggestions.proposing import Proposed, propose
from taleloom.app.text.files import read_text
from taleloom.ui.desktop.window.launch import spare_the_collector
from taleloom.ui.desktop.window.main_window import Window

SUGGESTIONS = 5000
COMMENTS = 500
WRITERS_EDITS = 200
MOVED_CHAPTERS = 3
PLACE = re.compile(r"(?<=[a-z] )[a-z]{3,}(?= [a-z]+ [a-z]+)")


def many_times(text: str, times: int) -> str:
    """Repeats a book with other letters each time, but for those of its headings."""
    copies = []
    for shift in range(times):
        table = str.maketrans(ascii_lowercase, ascii_lowercase[shift:] + ascii_lowercase[:shift])
        lines = (line if markers(line) else line.translate(table) for line in text.split("\n"))
        copies.append("\n".join(lines).strip())
    return "\n\n".join(copies)


def send_and_edit(story: Story, returned: Path, times: int) -> int:
    """Makes the file that an editor returns, has the writer go on, and gives the step sent."""
    snapshot = keep_snapshot(story, snapshot_for_editor(story, "sent.docx"))
    chance = random.Random(0)
    counts = [count * times for count in [SUGGESTIONS, COMMENTS, WRITERS_EDITS]]
    places = chance.sample([word.span() for word in PLACE.finditer(story.text)][::3], sum(counts))
    changed, commented, own = ([places.pop() for _ in range(count)] for count in counts)
    words = ["", "salty", "rather grey", "and then"]
    propose(
        story,
        [
            Proposed.replacing(a, b + 1, f"{chance.choice(words)} ".lstrip(), "Ann")
            for a, b in changed
        ],
    )
    values = (
        CommentValue(f"Is this right? {each}", id_from(each), "Ann", is_shared=True)
        for each in commented
    )
    spans = [Comment(*place, value).span for place, value in zip(commented, values, strict=True)]
    story.add_step("comment", restyling(story.passages, added=spans), [])
    options = replace(ExportOptions(), mark=snapshot.mark, language="en")
    returned.write_bytes(exported(story, "docx", options=options))
    story.go_to(snapshot.step)
    story.replace_all(own, "otherwise")
    for _ in range(MOVED_CHAPTERS):
        moved, before = chance.sample(numbered(story.entries())[1:], 2)
        rearranging.move(story, moved, before.start)
    story.sync()
    return snapshot.step


def measure(folder: Path, text: str, times: int, tries: int) -> dict[str, float]:
    """Gives the seconds of each kind of work on one book."""
    path = folder / f"Book {times}.tale"
    returned = folder / "returned.docx"
    with closing(Story(path)) as story:
        story.type(0, 0, many_times(text, times))
        sent = send_and_edit(story, returned, times)
        before = story.history.current

        def merge() -> None:
            Merge(story, read_foreign(returned), returned).apply()

        merges = []
        for _ in range(tries):
            story.go_to(before)
            merges.append(seconds(merge))
        figures = {"reading the file and merging it": statistics.median(merges)}
        merged = story.history.current
        found = suggestions_of(story)
        print(f"{len(found):,} suggestions, {sum(each.value.is_clash for each in found)} clashes")
        figures["accepting all"] = seconds(lambda: accept(story, found))
        figures["comparing the outcome with what was sent"] = statistics.median(
            seconds(lambda: compared(Draft(story, sent), Draft(story))) for _ in range(tries)
        )
        story.go_to(merged)
    return figures | in_window(path)


def in_window(path: Path) -> dict[str, float]:
    """Times typing and deciding among the suggestions, with their panel in view."""
    window = Window(path, LoadSettings())
    window.show()
    window.start_without_model()
    window.view_menu.turn_to("Revise")
    while window.workspace.checker.is_checking:
        pause(SETTLING_MILLISECONDS)
    figures = {"a keystroke, 99th percentile": keystrokes(window, generating=False)}
    window.workspace.checker.check()
    figures["the same, begun during a check"] = keystrokes(window, generating=False)
    window.commands["Suggest as I Type"].trigger()
    figures["the same as a suggestion"] = keystrokes(window, generating=False)

    def decide() -> None:
        window.reviewer.accept()
        QApplication.processEvents()

    figures["accepting one and showing the next"] = statistics.median(
        seconds(decide) for _ in range(9)
    )
    window.close()
    return figures


def main() -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    parser = argparse.ArgumentParser("scripts/bench/run revising", description=__doc__)
    parser.add_argument("book", type=Path)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--tries", type=int, default=3)
    given = parser.parse_args()
    text = read_text(given.book)
    spare_the_collector()  # as the command does
    application = QApplication([])
    application.setStyle("Fusion")
    with tempfile.TemporaryDirectory() as home:
        os.environ["TALELOOM_HOME"] = home
        columns = {times: measure(Path(home), text, times, given.tries) for times in given.times}
    print("| Milliseconds |", *(f"{len(text.split()) * times:,} words |" for times in columns))
    print("|---|" + "---|" * len(columns))
    for row in columns[given.times[0]]:
        print(f"| {row} |", *(f"{each[row] * 1e3:,.1f} |" for each in columns.values()))


if __name__ == "__main__":
    main()
