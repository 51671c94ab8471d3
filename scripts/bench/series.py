"""Times opening a story, and recall for a Write, alone and as the last of a series of five."""

import argparse
import statistics
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from taleloom.app.context.excerpt import excerpt_of
from taleloom.app.context.parts import RecallQuery
from taleloom.app.recall.meaning import bring_up_to_date
from taleloom.app.story.story import Story
from taleloom.app.tools.sequels import follow
from taleloom.backends.system.progress import ignore_progress

BOOKS = 5
WRITES = 40
CONTEXT = 4096


def milliseconds_to_open(path: Path) -> float:
    start = time.perf_counter()
    with closing(Story(path)) as story:
        story.entries()
        return (time.perf_counter() - start) * 1000


def milliseconds_to_recall(story: Story, end: int) -> float:
    start = time.perf_counter()
    excerpt = excerpt_of(story, end, CONTEXT)
    assert excerpt.recall
    excerpt.recall.parts(RecallQuery(excerpt.text, "", excerpt.offset, CONTEXT, len))
    return (time.perf_counter() - start) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("book", type=Path, help="The text of each of the five.")
    text = parser.parse_args().book.read_text(encoding="utf-8")
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{number}.tale") for number in range(BOOKS)]
        for path, before in zip(paths, [None, *paths], strict=False):
            with closing(Story(path)) as story:
                story.type(0, 0, text)
                follow(story, before)
        for name, path in [("alone", paths[0]), ("the fifth", paths[-1])]:
            opening = min(milliseconds_to_open(path) for _ in range(5))
            with closing(Story(path)) as story:
                bring_up_to_date(story, ignore_progress)
                places = range(len(text) // 2, len(text), len(text) // 2 // WRITES)
                times = [milliseconds_to_recall(story, end) for end in places]
            print(
                f"{name}: opens in {opening:.0f} ms; recall takes a median of "
                f"{statistics.median(times):.0f} ms, and at most {max(times):.0f}"
            )


if __name__ == "__main__":
    main()
