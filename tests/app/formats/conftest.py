import json
from contextlib import ExitStack, closing
from itertools import count

import pytest

from taleloom.app.formats.importing import make_story
from taleloom.app.formats.read.detect import read_foreign
from taleloom.app.saving.keys import IMPORT_REPORTS
from taleloom.app.story.story import Story
from tests.support.desk import Desk


@pytest.fixture
def save(tmp_path):
    def save(content, name="source.json"):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.fixture
def imported(home, tmp_path, save):
    """Imports a path, bytes or a JSON value, and opens the story that it made."""
    numbers = count()
    with ExitStack() as stack:

        def imported(content, name="source.json"):
            source = content if hasattr(content, "exists") else save(content, name)
            report = make_story(
                read_foreign(source), source, path := tmp_path / f"{next(numbers)}.tale"
            )
            story = stack.enter_context(closing(Story(path)))
            assert story.stored(IMPORT_REPORTS) == [report]
            story.report, story.warnings = report, "\n".join(report["warnings"])
            return story

        yield imported


@pytest.fixture
def desk(cli, story):
    return Desk(cli, story)
