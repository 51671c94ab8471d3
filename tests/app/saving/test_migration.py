"""Format 1 stories, written here by plain SQL as that release wrote them."""

import json
import sqlite3
from contextlib import closing
from datetime import timedelta
from random import Random

import pytest

from taleloom.app.saving.backup_files import backup_folder
from taleloom.app.saving.database import APPLICATION_ID, MIGRATIONS
from taleloom.app.story.files.backups import back_up, backups
from taleloom.app.story.story import Story
from taleloom.app.text.styled import runs
from taleloom.backends.system.errors import TaleloomError


def old_story(path, seed, count=60):
    """The model writes capitals. Gives the text at each step."""
    random, texts = Random(seed), [""]
    with closing(sqlite3.connect(path)) as old, old:
        old.executescript(f"{MIGRATIONS[0]} PRAGMA user_version = 1;")
        old.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        for id_ in range(1, count + 1):
            parent, kind = random.randrange(max(0, id_ - 3), id_), random.choice(["type", "write"])
            start, end = sorted(random.choices(range(len(texts[parent]) + 1), k=2))
            end, new = (
                min(end, start + 3),
                "".join(random.choices("aé𐐨*#\n"[: 3 + 3 * (kind == "type")], k=6)),
            )
            new = new.upper() if kind == "write" else new
            edits = json.dumps([[start, texts[parent][start:end], new]])
            texts.append(texts[parent][:start] + new + texts[parent][end:])
            old.execute("INSERT INTO history VALUES (?,?,?,0,?,1,'[]')", [id_, parent, kind, edits])
        old.execute("INSERT INTO passages VALUES (0, 0, 'writer', ?)", [texts[-1]])
        old.execute("INSERT INTO story VALUES ('current_step', ?)", [str(count)])
    return texts


def version_of(path):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


@pytest.mark.parametrize("seed", range(5))
def test_every_branch_has_its_text_and_its_authors(home, tmp_path, seed):
    texts = old_story(path := tmp_path / "a.tale", seed)
    with closing(Story(path)) as story:
        for step in [len(texts) - 1, *Random(seed).sample(range(len(texts)), len(texts))]:
            story.go_to(step)
            assert story.text == texts[step]
            for part, by_model in runs(story.passages.styled(0, story.length), ["model"]):
                assert all(letter.isupper() == bool(by_model) for letter in part)


def test_it_is_backed_up_once_and_for_good_and_reading_changes_nothing(home, tmp_path, monkeypatch):
    old_story(path := tmp_path / "a.tale", 0)
    before = path.read_bytes()
    for _ in range(2):
        Story(path).close()
    assert path.read_bytes() == before
    (backup,) = backups(path).values()
    monkeypatch.setattr("taleloom.app.story.files.backups.NEWEST_BACKUPS", 0)
    monkeypatch.setattr("taleloom.app.story.files.backups.BACKUP_INTERVAL", timedelta(-1))
    with closing(Story(path)) as story:
        story.type(0, 0, "More.")
        back_up(story)
    assert (backup.read_bytes(), version_of(path)) == (before, len(MIGRATIONS))


def test_without_a_backup_it_can_be_read_and_saved_elsewhere(home, tmp_path):
    texts = old_story(path := tmp_path / "a.tale", 0)
    backup_folder(path).parent.mkdir(parents=True)
    backup_folder(path).touch()
    with closing(Story(path)) as story:
        story.type(0, 0, "More.")
        with pytest.raises(TaleloomError, match=r"backups.*cannot be written"):
            story.sync()
        story.copy_to(copy := tmp_path / "b.tale")
    with closing(Story(copy)) as story:
        assert (story.text, version_of(path)) == ("More." + texts[-1], 1)
