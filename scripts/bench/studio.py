"""Times the window on a whole book, and on ten times that book.

Each has italics in one sentence of ten, 500 comments and 500 lore entries.
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from taleloom.app.context.builder import build_context
from taleloom.app.context.excerpt import Layout, excerpt_of
from taleloom.app.models.starters import STARTERS
from taleloom.app.settings.groups import GenerationSettings, LoadSettings, LoreEntry, Notes
from taleloom.app.story.outline.entries import all_of
from taleloom.app.story.story import Story
from taleloom.app.text.files import read_text
from taleloom.app.text.styled import Span, Styled
from taleloom.ui.desktop.window.launch import spare_the_collector
from taleloom.ui.desktop.window.main_window import Window

COMMENTS = 500
LORE_ENTRIES, KEYSTROKES, KEY_INTERVAL_MILLISECONDS, TRIES = 500, 300, 40, 5
SETTLING_MILLISECONDS = 1500
TYPED = "The ferry left before dawn, and Odile stood at the rail. "
# The real command, which says when its page has first been painted. It imports the window itself,
# as it does so with the garbage collector off.
START = """
import sys, time
from PySide6.QtWidgets import QApplication
from taleloom.ui.cli.main import main
def run(application, usual=QApplication.exec):
    from taleloom.ui.desktop.window.main_window import Window
    Window.start = lambda self, model: (print(time.time()), self.close())
    usual()
QApplication.exec = run
main(sys.argv[1:])
"""


def make_story(path: Path, text: str) -> None:
    names = sorted(set(re.findall(r"(?<=[a-z] )[A-Z][a-z]{3,}", text)))
    with closing(Story(path)) as story:
        sentences = [found.span() for found in re.finditer(r"(?<=\. )[A-Z]\w+ \w+", text)]
        spans = [Span(*span, "italic") for span in sentences[::10]]
        commented = sentences[:: len(sentences) // COMMENTS][:COMMENTS]
        spans += [Span(*span, "comment", f"Is this right? {span}") for span in commented]
        story.type(0, 0, Styled(text, spans))
        story.set_notes(Notes(memory=text[:600], authors_note="A slow, salty tale."))
        story.set_settings(GenerationSettings(tokens=1000))
        for index in range(LORE_ENTRIES):
            keys = tuple(names[index::LORE_ENTRIES])
            story.set_lore(None, LoreEntry(keys=keys, text=text[index * 300 :][:250]))


def seconds(run: Callable[[], object]) -> float:
    start = time.perf_counter()
    run()
    return time.perf_counter() - start


def pause(milliseconds: int) -> None:
    """Unlike QTest's, this lets other Python threads run."""
    loop = QEventLoop()
    timer = QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(loop.quit)
    timer.start(milliseconds)
    loop.exec()


def settle(window: Window) -> None:
    while window.worker.busy:
        pause(KEY_INTERVAL_MILLISECONDS)


def keystrokes(window: Window, generating: bool) -> float:
    """The 99th percentile, in mid-book, from when a key is due to the repainted page."""
    middle, times = window.opened.story.length // 2, []
    if generating:
        window.writing.write()
        while window.writing.alternatives and not window.writing.alternatives.texts[0]:
            pause(KEY_INTERVAL_MILLISECONDS)
    window.editor.select(middle, middle)
    for index in range(KEYSTROKES):
        if generating and not window.worker.busy:
            window.writing.write()
        due = time.perf_counter() + KEY_INTERVAL_MILLISECONDS / 1000
        pause(KEY_INTERVAL_MILLISECONDS)
        QTest.keyClicks(window.editor, TYPED[index % len(TYPED)])
        QApplication.processEvents()
        times.append(time.perf_counter() - due)
    window.worker.stop()
    settle(window)
    return float(np.percentile(times, 99))


def measure(path: Path, model: str) -> dict[str, float]:
    command: list[str | Path] = [sys.executable, "-c", START, path]
    starts = [-time.time() + float(subprocess.check_output(command)) for _ in range(TRIES)]
    window = Window(path.with_name("Empty.tale"), LoadSettings())
    window.show()
    window.start(model)
    settle(window)
    window.view_menu.toggle_outline()

    def open_story() -> None:
        window.opened.open(path)
        QApplication.processEvents()

    figures = {"from the command to the story on screen": statistics.median(starts)}
    figures["opening the story"] = seconds(open_story)
    assert window.worker.model
    story, loaded = window.opened.story, window.worker.model.model

    def build() -> None:
        excerpt = replace(excerpt_of(story, story.length, loaded.context_limit), layout=Layout())
        build_context(
            loaded.tokenizer, excerpt, loaded.context_limit, GenerationSettings().most_tokens
        )

    figures["building the context from nothing"] = statistics.median(
        seconds(build) for _ in range(TRIES)
    )
    figures["a keystroke, 99th percentile"] = keystrokes(window, generating=False)
    figures["the same while generating"] = keystrokes(window, generating=True)

    def move_chapter() -> float:
        """From the drop to the repainted page and outline."""
        pause(SETTLING_MILLISECONDS)
        chapters = [e for e in all_of(story.entries()) if e.role == "chapter" and e.words > 1000]
        start = time.perf_counter()
        window.arranger.drop(chapters[3], chapters[-3], "before")
        QApplication.processEvents()
        return time.perf_counter() - start

    figures["moving a chapter"] = statistics.median(move_chapter() for _ in range(TRIES))
    window.close()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser("scripts/bench/run studio", description=__doc__)
    parser.add_argument("book", type=Path)
    parser.add_argument("--model", default=STARTERS[0].name)
    options = parser.parse_args()
    text, columns = read_text(options.book), {}
    spare_the_collector()  # as the command does
    application = QApplication([])
    application.setStyle("Fusion")
    with tempfile.TemporaryDirectory() as home:
        os.environ["TALELOOM_HOME"] = home
        for times in [1, 10]:
            make_story(path := Path(home) / f"Book {times}.tale", text * times)
            columns[f"{len(text.split()) * times:,} words"] = measure(path, options.model)
    print(f"| Milliseconds | {' | '.join(columns)} |\n| --- | --- | --- |")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(f'{c[row] * 1e3:.1f}' for c in columns.values())} |")


if __name__ == "__main__":
    main()
