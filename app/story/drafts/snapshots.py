"""Names for the book as it has stood. A snapshot is only the number of a step of the history."""

from contextlib import suppress
from itertools import count
from typing import NamedTuple

from taleloom.app.saving.keys import SNAPSHOTS
from taleloom.app.story.content.ids import id_from
from taleloom.app.story.content.span_json import time_now
from taleloom.app.story.derived.counting import book_words
from taleloom.app.story.story import Story
from taleloom.backends.system.errors import TaleloomError

LONGEST_NAME = 200
MOST_SNAPSHOTS = 10_000


class Snapshot(NamedTuple):
    """A name for one step of a story's history."""

    name: str
    step: int
    time: str
    words: int
    mark: str = ""  # of the file for an editor that was made of it
    merged_from: int | None = None  # the step that a returned file was then compared with


def snapshots_of(story: Story) -> list[Snapshot]:
    """Gives a story's snapshots, the oldest first."""
    found = []
    for stored in story.stored(SNAPSHOTS):
        with suppress(TypeError, KeyError):
            found.append(Snapshot(*(stored[name] for name in Snapshot._fields)))
    return found


def snapshot_named(story: Story, name: str) -> Snapshot:
    """Finds a snapshot by its name, in any case."""
    for snapshot in snapshots_of(story):
        if _are_alike(snapshot.name, name):
            return snapshot
    raise TaleloomError(f"{story.path.name} has no snapshot “{name}”.")


def save_snapshot(story: Story, name: str) -> Snapshot:
    """Gives a name to the book as it stands."""
    return keep_snapshot(story, snapshot_now(story, _checked_name(story, name)))


def snapshot_now(story: Story, name: str) -> Snapshot:
    """Describes the book as it stands. A name that is taken gets a number."""
    story.history.seal()
    taken = {snapshot.name.casefold() for snapshot in snapshots_of(story)}
    name = " ".join(name.split())[:LONGEST_NAME]
    names = (f"{name} ({number})" if number > 1 else name for number in count(1))
    free = next(each for each in names if each.casefold() not in taken)
    return Snapshot(free, story.history.current, time_now(), book_words(story.entries()))


def snapshot_for_editor(story: Story, file_name: str) -> Snapshot:
    """Describes the book as it goes to an editor, with the mark that the file is to carry."""
    snapshot = snapshot_now(story, f"Sent as {file_name}" if file_name else "Sent to an editor")
    return snapshot._replace(mark=_mark_of(story, snapshot.step))


def step_marked(story: Story, mark: str) -> int | None:
    """Gives the step that a file's mark names, if it is this story's. Its snapshot may be gone."""
    steps = {str(step): step for step in story.history.steps}
    step = steps.get(mark.partition("-")[0])
    return step if step is not None and mark == _mark_of(story, step) else None


def _mark_of(story: Story, step: int) -> str:
    """Gives a step's mark: its number, and what tells it from that step of another story."""
    time = story.history.steps[step].time if step in story.history.steps else ""
    return f"{step}-{id_from(story.identity, step, time)}"


def keep_snapshot(story: Story, snapshot: Snapshot) -> Snapshot:
    """Stores a snapshot with the story, and gives it."""
    if len(story.stored(SNAPSHOTS)) >= MOST_SNAPSHOTS:
        raise TaleloomError(f"A story holds up to {MOST_SNAPSHOTS:,} snapshots.")
    story.store(SNAPSHOTS, [*story.stored(SNAPSHOTS), snapshot._asdict()])
    return snapshot


def rename_snapshot(story: Story, snapshot: Snapshot, name: str) -> None:
    """Gives a snapshot another name."""
    if not _are_alike(snapshot.name, name):
        name = _checked_name(story, name)
    renamed = (
        each | {"name": " ".join(name.split())} if each.get("name") == snapshot.name else each
        for each in story.stored(SNAPSHOTS)
    )
    story.store(SNAPSHOTS, list(renamed))


def delete_snapshot(story: Story, snapshot: Snapshot) -> None:
    """Forgets a snapshot's name. Its step stays in the history."""
    others = [each for each in story.stored(SNAPSHOTS) if each.get("name") != snapshot.name]
    story.store(SNAPSHOTS, others)


def _checked_name(story: Story, name: str) -> str:
    """Refuses a name that is empty, too long or taken."""
    if not name.strip() or len(name) > LONGEST_NAME:
        raise TaleloomError(f"Give the snapshot a name of up to {LONGEST_NAME} characters.")
    if any(_are_alike(snapshot.name, name) for snapshot in snapshots_of(story)):
        raise TaleloomError(f"There is a snapshot “{name.strip()}” already. Choose another name.")
    return name


def _are_alike(name: str, other: str) -> bool:
    """Tells whether two names differ only in case and spacing."""
    return name.casefold().split() == other.casefold().split()
