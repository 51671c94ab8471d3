"""A request's settings as a server can take them, and those that it cannot."""

from dataclasses import asdict, fields

import numpy as np

from taleloom.app.generation.bans import banned_ids
from taleloom.app.generation.penalties import PhraseBias
from taleloom.app.generation.probabilities import SHOWN
from taleloom.app.generation.request import Request
from taleloom.app.settings.groups import SAMPLERS, GenerationSettings, label
from taleloom.backends.interface.server import BAN, Capabilities, CompletionRequest, ServerModel

# These are applied to the server's text, or sent as `logit_bias`.
ALWAYS_HONOURED = {
    "tokens", "count", "ending", "seed", "single_line", "use_default_badwordids",
    "stop", "ban", "bias", "framing", "recall", "ban_worn_phrases", "voice", "voice_strength",
}  # fmt: skip


def ignored_settings(server: Capabilities) -> dict[str, str]:
    """Gives the names of the settings that have no effect on a server, each with the reason."""
    honoured = set(ALWAYS_HONOURED)
    if not server.shares_tokenizer:
        honoured -= {"bias", "voice_strength"}
    if not server.takes_seed:
        honoured.remove("seed")
    return {
        declared.name: f"{label(declared)} has no effect: {server.title} has no such setting."
        for declared in fields(GenerationSettings)
        if declared.name not in honoured and declared.name not in server.setting_names
    }


class Rules:
    """A request's settings, bans and biases, in the form that its completions need."""

    def __init__(self, model: ServerModel, request: Request) -> None:
        self._request = request
        settings = request.settings
        self._context_limit = model.context_limit
        self.explained = request.explained and model.server.sends_odds
        self._banned = set(banned_ids(model, request).tolist())
        self._allows_eos = not settings.use_default_badwordids or request.may_end is not None
        if request.may_end:
            self._banned -= model.tokenizer.end_ids
        self._characters = "[]\r" if settings.use_default_badwordids else ""
        if settings.single_line:
            self._characters += "\n\r"
        order = tuple(dict.fromkeys([*settings.sampler_order, *SAMPLERS]))
        self._settings = asdict(settings) | {"sampler_order": order}
        # The lowest ids are the commonest tokens, in case the server takes only so many.
        bans = dict.fromkeys(sorted(self._banned), BAN)
        self._biases = _first_token_biases(model, settings) | bans
        if request.voice and model.server.shares_tokenizer:
            self._biases = self._biases | request.voice.strongest(model) | self._biases

    def is_banned(self, token: int | None, text: str) -> bool:
        """Tells whether a token or its text is banned, for bans that did not reach the server."""
        return token in self._banned or any(letter in text for letter in self._characters)

    def completion_request(
        self, written: list[int], tokens: int, refused: list[int], seed: int
    ) -> CompletionRequest:
        """Builds the request that goes on after `written`, with the `refused` tokens banned."""
        bans = dict.fromkeys(refused, BAN)
        return CompletionRequest(
            prompt=self._request.prompt.tokens + written,
            tokens=tokens,
            settings=self._settings,
            biases=bans | self._biases | bans,
            seed=seed,
            allow_eos=self._allows_eos,
            likeliest=SHOWN if self.explained else 0,
            context_limit=self._context_limit,
            drops_thought=self._request.is_answer or self._request.settings.use_default_badwordids,
        )


def _first_token_biases(model: ServerModel, settings: GenerationSettings) -> dict[int, float]:
    """Gives the biases for each phrase's first token.

    A server cannot follow a phrase from one token to the next.
    """
    if not settings.bias or not model.server.shares_tokenizer:
        return {}
    for phrase, _ in settings.biases():  # some servers' vocabulary is known only as it is met
        model.tokenizer.encode(f"{phrase} {phrase}")
    scores = np.zeros(len(model.tokenizer.pieces), np.float32)
    PhraseBias(settings, model.tokenizer, len(scores)).apply(scores, np.empty(0, np.intp))
    return {int(id_): float(np.clip(scores[id_], BAN, -BAN)) for id_ in np.flatnonzero(scores)}
