"""Opens the model that a writer names."""

import os
from dataclasses import dataclass, field
from functools import partial

from taleloom.app.generation.batch import Batch
from taleloom.app.generation.remote.rules import ignored_settings
from taleloom.app.generation.remote.stepper import RemoteStepper
from taleloom.app.generation.scheduler import Scheduler
from taleloom.app.generation.speculation.speculator import Speculator
from taleloom.app.models import privacy
from taleloom.app.models.abilities import follows_plans
from taleloom.app.models.adapters import AdapterChoice, adapter_of, remember_adapter, with_adapter
from taleloom.app.models.drafters import drafter_for
from taleloom.app.models.other_programs import ollama_model
from taleloom.app.models.places import MOST_RECENT, recent_models
from taleloom.app.models.starters import STARTERS, explain_refusal
from taleloom.app.models.vetting import refuse_unrunnable
from taleloom.app.settings import preferences
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.story.story import Story
from taleloom.backends.hub.lookup import RefusedError, find_checkpoint
from taleloom.backends.hub.names import SITE, hub_name
from taleloom.backends.interface.model import AnyModel, Drafter, Model, as_local
from taleloom.backends.interface.plan import LoadOptions, Plan
from taleloom.backends.interface.server import Capabilities, ServerModel
from taleloom.backends.remote.address import is_address, refuse_bare_host
from taleloom.backends.selector.choice import load_or_fall_back, select
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.progress import Progress, ignore_progress

NEEDS_NO_GUIDANCE = "Beat guidance has no effect: this model is large enough to follow a beat."


@dataclass(frozen=True)
class LoadedModel:
    """An open model, with its plan, its drafter and the batch that writes with it."""

    name: str
    plan: Plan
    model: AnyModel
    drafter_name: str = ""
    drafter: Drafter | None = None
    speculator: Speculator | None = field(init=False)
    batch: Batch = field(init=False)  # all writing goes through it
    follows_plans: bool = field(init=False)

    def __post_init__(self) -> None:
        model = self.model
        speculator = Speculator(self.drafter) if self.plan.draft != "off" else None
        stepper = (
            RemoteStepper(model) if isinstance(model, ServerModel) else Scheduler(model, speculator)
        )
        object.__setattr__(self, "speculator", speculator)
        object.__setattr__(self, "batch", Batch(stepper))
        object.__setattr__(self, "follows_plans", follows_plans(self.plan))

    @property
    def identity(self) -> str:
        """Its name, with whatever tells its adapter from others."""
        adaptation = self.plan.adaptation
        return self.name + (adaptation.fingerprint if adaptation else "")

    @property
    def server(self) -> Capabilities | None:
        """What the model's server can do, or None for a local model."""
        return self.model.server if isinstance(self.model, ServerModel) else None

    @property
    def local(self) -> Model:
        """The model itself, for work that needs logits. For a server this raises an error."""
        return as_local(self.model)

    @property
    def ignored_settings(self) -> dict[str, str]:
        """The names of the writing settings that have no effect on it, each with the reason."""
        if self.server:
            return ignored_settings(self.server)
        return {"beat_guidance": NEEDS_NO_GUIDANCE} if self.follows_plans else {}

    def ignored(self, settings: GenerationSettings) -> list[str]:
        """Says, for each setting that the writer changed in vain, why it has no effect."""
        usual = GenerationSettings()
        off = GenerationSettings.switched_off()
        return [
            reason
            for name, reason in self.ignored_settings.items()
            if getattr(settings, name) not in (getattr(usual, name), off.get(name))
        ]


def model_name(given: str | None) -> str:
    """Gives the name to open: the one given, else the last one used, else the trial model.

    A path is made absolute, and one of Ollama's names becomes the path of its file.
    """
    name = given
    if name is None:
        name = preferences.LAST_MODEL.get() or STARTERS[0].name
    path = os.path.expanduser(name)
    if os.path.exists(path):
        return os.path.abspath(path)
    if blob := ollama_model(name):
        return str(blob)
    if SITE.match(name.strip()) and (page := hub_name(name.strip())):
        return str(page)  # a model's page is no server, and must not be sent a server's key
    return name


def plan_model(name: str, options: LoadOptions, progress: Progress = ignore_progress) -> Plan:
    """Finds a model, downloading it if need be, and decides how to run it."""
    if is_address(name):
        from taleloom.backends.remote.finding import find_server

        return select(find_server(name, progress), options)
    refuse_bare_host(name)
    check = partial(refuse_unrunnable, options=options)
    try:
        return select(find_checkpoint(name, progress, check), options)
    except RefusedError as refusal:
        raise TaleloomError(explain_refusal(name, refusal)) from refusal


def open_model(
    given: str | None,
    options: LoadOptions,
    progress: Progress = ignore_progress,
    story: Story | None = None,
) -> LoadedModel:
    """Finds, plans and loads the model that is given, or else the one that was used last.

    A story brings its adapter, or remembers the one that the options name.
    """
    name = model_name(given)
    plan = plan_model(name, options, progress)
    if story:
        own = adapter_of(story)
        if options.adapter_strength != 1 and not options.adapter:
            own = own._replace(strength=options.adapter_strength)
        plan = with_adapter(plan, options, own)
    loaded = load_model(name, plan, progress)
    if story and options.adapter:
        remember_adapter(story, AdapterChoice.of(plan))
    return loaded


def load_model(name: str, plan: Plan, progress: Progress) -> LoadedModel:
    """Loads a planned model and its drafter, and remembers it as the last one used."""
    privacy.tell(plan)
    plan, model = load_or_fall_back(plan, progress)
    drafter_name, drafter = drafter_for(plan, model, progress)
    loaded = LoadedModel(name, plan, model, drafter_name=drafter_name, drafter=drafter)
    if paths := [path for path in [name, *recent_models()] if os.path.isabs(path)]:
        preferences.RECENT_MODELS.set(list(dict.fromkeys(paths))[:MOST_RECENT])
    preferences.LAST_MODEL.set(name)
    return loaded
