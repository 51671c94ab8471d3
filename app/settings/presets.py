"""Named sets of sampler settings."""

from dataclasses import asdict, replace
from itertools import count
from typing import Any

from taleloom.app.settings import preferences
from taleloom.app.settings.groups import GenerationSettings
from taleloom.backends.system.errors import TaleloomError

# What belongs to a story and not to a style, so that a preset leaves it alone.
NOT_IN_A_PRESET = {
    "tokens", "count", "ending", "seed", "single_line", "use_default_badwordids",
    "stop", "ban", "bias", "keep_spelling", "picture_tokens", "framing", "recall",
    "ban_worn_phrases", "beat_guidance", "voice", "voice_strength",
}  # fmt: skip
BUILT_IN: dict[str, dict[str, Any]] = {
    "Balanced": {},
    "Steady": {"temperature": 0.6, "min_p": 0.1},
    "Lively": {"temperature": 1.0, "min_p": 0.04},
    "Surprising": {"temperature": 1.0, "min_p": 0.04, "xtc_probability": 0.5},
}
MAX_NAME_LENGTH = 100


def presets() -> dict[str, dict[str, Any]]:
    """Gives the sampler settings of every preset by its name: the built-in, then the writer's."""
    saved = preferences.PRESETS.get()
    own = {name: stored for name, stored in saved.items() if isinstance(stored, dict)}
    return {
        name: samplers_of(GenerationSettings.from_stored(stored))
        for name, stored in (BUILT_IN | own).items()
    }


def with_preset(settings: GenerationSettings, name: str) -> GenerationSettings:
    """Gives the settings with a preset's samplers.

    The name may be in any case, but the preset that is spelled just so comes first.
    """
    known = presets()
    alike = [title for title in known if title.casefold() == name.casefold()]
    if not alike:
        raise TaleloomError(f"There is no preset '{name}'. Choose from: {', '.join(known)}.")
    return replace(settings, **known[name if name in known else alike[0]])


def preset_of(settings: GenerationSettings) -> str | None:
    """Gives the name of the preset whose samplers these settings have, if there is one."""
    own = samplers_of(settings)
    return next((name for name, values in reversed(presets().items()) if values == own), None)


def save_preset(name: str, settings: GenerationSettings) -> None:
    """Saves the settings' samplers as a preset, in place of any of the writer's with that name."""
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or name.title() in BUILT_IN:
        raise TaleloomError(
            f"A preset needs a name of its own, of up to {MAX_NAME_LENGTH} characters."
        )
    _save({name: samplers_of(settings)})


def add_presets(named: list[tuple[str, GenerationSettings]]) -> list[str]:
    """Adds presets and gives their names. A name that other settings have gets a number."""
    taken = {name.casefold(): (name, values) for name, values in presets().items()}
    names = []
    added = {}
    for title, settings in named:
        title = title.strip()[: MAX_NAME_LENGTH - 10] or "Imported"
        values = samplers_of(settings)
        for number in count(1):
            name = f"{title} {number}" if number > 1 else title
            if name.casefold() not in taken:
                taken[name.casefold()] = (name, values)
                added[name] = values
            known_name, known_values = taken[name.casefold()]
            if known_values == values:
                names.append(known_name)
                break
    if added:
        _save(added)
    return names


def _save(added: dict[str, dict[str, Any]]) -> None:
    """Stores presets beside the writer's others, or refuses if they cannot be written."""
    if not preferences.PRESETS.set(preferences.PRESETS.get() | added):
        raise TaleloomError("The preset cannot be saved: the settings folder cannot be written.")


def samplers_of(settings: GenerationSettings) -> dict[str, Any]:
    """Gives those of the settings that a preset holds."""
    return {key: value for key, value in asdict(settings).items() if key not in NOT_IN_A_PRESET}
