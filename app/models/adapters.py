"""The adapter that a story remembers, and those on this computer that fit a model."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from taleloom.app.saving.keys import ADAPTER
from taleloom.app.settings.groups import MOST_ADAPTER_STRENGTH
from taleloom.app.story.story import Story
from taleloom.backends.checkpoint.adapters import Adapter, read_adapter
from taleloom.backends.checkpoint.adapting import adapted
from taleloom.backends.checkpoint.kinds import Checkpoint
from taleloom.backends.interface.plan import LoadOptions, Plan
from taleloom.backends.selector.choice import select
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.notices import notify


class AdapterChoice(NamedTuple):
    """An adapter's path, which is empty for none, and its strength."""

    path: str = ""
    strength: float = 1

    @classmethod
    def of(cls, plan: Plan) -> "AdapterChoice":
        """Gives the adapter of a planned model."""
        own = plan.adaptation
        return cls(str(own.path), own.strength) if own else cls()


def adapter_of(story: Story) -> AdapterChoice:
    """Gives the adapter that a story remembers."""
    stored = story.stored(ADAPTER)
    path = stored.get("path")
    strength = stored.get("strength")
    if not isinstance(path, str) or not isinstance(strength, int | float) or not path:
        return AdapterChoice()
    return AdapterChoice(path, strength if 0 <= strength <= MOST_ADAPTER_STRENGTH else 1)


def remember_adapter(story: Story, choice: AdapterChoice) -> None:
    """Has a story remember an adapter, or none."""
    if choice != adapter_of(story):
        story.store(ADAPTER, choice._asdict())


def with_adapter(plan: Plan, options: LoadOptions, choice: AdapterChoice) -> Plan:
    """Plans a model again with a story's adapter, unless the options say otherwise.

    If that adapter is gone or is for another model, the writer is told, and the plan stays.
    """
    if options.adapter or not choice.path:
        return plan
    wanted = replace(options, adapter=choice.path, adapter_strength=choice.strength)
    try:
        return select(plan.checkpoint, replace(wanted, context_limit=plan.context_limit))
    except TaleloomError as error:
        notify(f"The story's adapter is not used. {error}")
        return plan


def title_of_adapter(path: Path) -> str:
    """Gives an adapter's name. In the hub's cache, that is its repository's."""
    is_cached = path.parent.name == "snapshots"
    return path.parents[1].name.rpartition("--")[2] if is_cached else path.name


def adapters_at(paths: Iterable[Path]) -> Iterator[Adapter]:
    """Yields the adapter at each of some paths that has one."""
    for path in dict.fromkeys(paths):
        with suppress(TaleloomError):
            yield read_adapter(path)


def fitting(checkpoint: Checkpoint, adapters: Iterable[Adapter]) -> Iterator[Path]:
    """Yields the paths of those adapters that fit a model."""
    for adapter in adapters:
        with suppress(TaleloomError):
            yield adapted(checkpoint, adapter, 1).path
