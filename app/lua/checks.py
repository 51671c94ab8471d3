"""Runs the scripts' `check` hooks, whose comments and suggestions become findings."""

from collections.abc import Callable

from taleloom.app.checking.finding import Finding
from taleloom.app.lua.hooks import scripted_turn
from taleloom.app.lua.host import Host
from taleloom.app.lua.snapshot import snapshot_of_story
from taleloom.app.lua.vocabulary import context_limit
from taleloom.app.models.loading import LoadedModel
from taleloom.app.story.drafts.draft import Draft
from taleloom.app.story.story import Story
from taleloom.app.writing.passage.tasks import task_input, write_at


class ScriptChecks:
    """The checking of a story by its scripts. It copies what it needs, so any thread may run it."""

    def __init__(self, story: Story, loaded: LoadedModel | None) -> None:
        asked = task_input(story, write_at(story.length), story.settings, context_limit(loaded))
        self._snapshot = snapshot_of_story(story, asked, submits=False)
        self._draft = Draft(story)
        self._loaded = loaded

    def run(self, host: Host, stopped: Callable[[], bool] = lambda: False) -> list[Finding]:
        """Gives the scripts' findings in order. Whatever else they change is dropped."""
        with scripted_turn(host, self._loaded, self._snapshot, stopped) as scripted:
            scripted.check()
        findings = []
        for each in scripted.edits.proposals:
            _, old, _ = each.around
            start = self._draft.own_range(self._draft.by_id[each.entry])[0] + each.start
            said = each.text if each.is_comment else f"“{each.text}” for “{old}”."
            correction = None if each.is_comment else each.text
            message = f"{each.author}: {said}"
            findings.append(Finding(start, start + len(old), "script", old, message, correction))
        return sorted(findings, key=lambda each: each[:2])
