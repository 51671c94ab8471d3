"""Kills a window at random moments of typing and generating, and opens its story again each time.

Usage: python killer.py STORY MODEL KILLS. Prints the kills survived, and the steps typed and
generated. Each window is a fork, to save the time of the imports.
"""

import operator
import os
import random
import signal
import sys
import time
from contextlib import closing
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from taleloom.app.saving import file
from taleloom.app.settings.groups import LoadSettings
from taleloom.app.story.editing import formatting
from taleloom.app.story.notes import comments
from taleloom.app.story.story import Story
from taleloom.app.story.suggestions.listing import suggestions_of
from taleloom.app.story.suggestions.proposing import Proposed, propose
from taleloom.app.text.styled import cut, joined, same
from taleloom.ui.desktop.state import open_story
from taleloom.ui.desktop.window.main_window import Window


def anchored(story):
    said = {each.words for each in comments.comments_of(story)}
    return len(story.history.steps), len(said), len(suggestions_of(story))


def written(story):
    return sum(step.generated for step in story.history.steps.values())


def work(path, model, pipe):
    """Reports how far the text on screen reaches, and the steps, comments and suggestions."""
    # So that many kills fall in a save.
    open_story.FLUSH_MILLISECONDS, file.LONGEST_WAIT_SECONDS = 2, 0
    application, window = QApplication([]), Window(path, LoadSettings(threads=1))
    window.show()
    at_first = written(window.opened.story)
    window.worker.load(model, LoadSettings(threads=1))

    def act():
        if window.worker.model:
            editor = window.editor
            end = editor.position_at(editor.viewport().rect().bottomRight())
            if written(editor.story) > at_first + 1:  # the kill waits for the first report
                os.write(pipe, b"%d %d %d %d\n" % (end, *anchored(editor.story)))
            if random.random() < 0.2 and end:
                formatting.toggle_emphasis(editor.story, end - 1, end, "bold")
                comments.add_comment(editor.story, end - 1, end, str(random.random()))
                propose(
                    editor.story, [Proposed.replacing(end - 1, end, str(random.random()), "Ed")]
                )
            QTest.keyClicks(window.editor, random.choice(["a", "Odile ", "."]))
            window.story_menu.write()

    timer = QTimer(interval=4, timeout=act)
    timer.start()
    application.exec()


def main(path, model, kills):
    chance, survived, before = random.Random(0), 0, ""
    for _ in range(kills):
        reader, writer = os.pipe()
        if not (child := os.fork()):
            work(path, model, writer)
        os.close(writer)
        with os.fdopen(reader) as reports:
            shown = [reports.readline()]
            time.sleep(chance.uniform(0, 0.25))
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            shown += reports.readlines()
        with closing(Story(path)) as story:
            text, kinds = story.text, [step.kind for step in story.history.steps.values()]
            replayed, kept = "", (story.length, *anchored(story))
            styled = story.passages.styled(0, story.length)
            for step in reversed(list(story.history.lineage(story.history.current))):
                for start, removed, inserted in step.edits:
                    rest = cut(replayed, start + len(removed))
                    replayed = joined([cut(replayed, 0, start), inserted, rest])
        has_all = all(map(operator.ge, kept, map(int, shown[-1].split())))
        survived += text.startswith(before) and has_all and same(replayed, styled)
        before = text
    print(survived, kinds.count("type"), kinds.count("write"))


main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
