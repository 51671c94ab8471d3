"""The fields that every request for text may carry, and the settings that they stand for."""

import json
from dataclasses import fields
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from taleloom.app.formats.read.programs.samplers import BY_ID
from taleloom.app.generation.request import Syntax
from taleloom.app.settings.groups import (
    MAX_BIAS,
    MAX_ITEM_LENGTH,
    MAX_TEXT_LENGTH,
    GenerationSettings,
)
from taleloom.backends.tokenizer.base import Tokenizer, valid_text

MAX_STOPS = 256
MAX_PHRASES = 4096
MAX_BIASES = 4000
MAX_COUNT = 16
MAX_NUMBER = 2**31
MAX_RULES_LENGTH = 2**16
REPETITION_ID = BY_ID.index("repetition")
NUMERIC_SETTINGS = {field.name for field in fields(GenerationSettings) if field.metadata["within"]}


def _whole_characters(value: Any) -> Any:
    """Repairs half characters, which a browser leaves when it cuts a text inside an emoji."""
    return valid_text(value) if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    """Turns a single text into a list of one."""
    return [value] if isinstance(value, str) else value


def _from_json(value: Any) -> Any:
    """Reads a list that was sent as a text of JSON. An empty text is an empty list."""
    try:
        return json.loads(value or "[]") if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError("Input should be a list, or a text that holds one as JSON") from None


def _few_biases(value: Any) -> Any:
    """Refuses too many biases at once, since pydantic would check every entry first."""
    if isinstance(value, dict) and len(value) > MAX_BIASES:
        raise ValueError(f"Input should have at most {MAX_BIASES} items")
    return value or {}


def _split_ids(value: Any) -> Any:
    """Splits token ids that come as one text, since SillyTavern joins them with commas."""
    return value.replace(",", " ").split() if isinstance(value, str) else value


def _small_schema(schema: Any) -> Any:
    """Refuses a JSON schema that is past the limit of length."""
    if len(json.dumps(schema)) > MAX_RULES_LENGTH:
        raise ValueError(f"A schema takes up to {MAX_RULES_LENGTH:,} characters")
    return schema


def _absent(value: Any) -> Any:
    """Refuses a field that holds anything but an empty value."""
    if value:
        raise ValueError("Taleloom does not support this field")
    return None


Text = Annotated[str, BeforeValidator(_whole_characters)]
Prose = Annotated[str, Field(max_length=MAX_TEXT_LENGTH), BeforeValidator(_whole_characters)]
Phrase = Annotated[str, Field(max_length=MAX_ITEM_LENGTH), BeforeValidator(_whole_characters)]
Phrases = Annotated[list[Phrase], Field(max_length=MAX_PHRASES), BeforeValidator(_listed)]
FewPhrases = Annotated[list[Phrase], Field(max_length=MAX_STOPS), BeforeValidator(_listed)]
Rules = Annotated[str, Field(max_length=MAX_RULES_LENGTH), BeforeValidator(_whole_characters)]
Schema = Annotated[dict[str, Any], BeforeValidator(_small_schema)]
TokenId = Annotated[int, Field(ge=0, le=MAX_NUMBER)]
Count = Annotated[int, Field(ge=1, le=MAX_NUMBER)]
Range = Annotated[int, Field(ge=-1, le=MAX_NUMBER)]
Share = Annotated[float, Field(ge=0, le=1)]
Amount = Annotated[float, Field(ge=0)]
Penalty = Annotated[float, Field(gt=0)]
Unsupported = Annotated[None, BeforeValidator(_absent)]
"""For a field that cannot be ignored without giving the client what it did not ask for."""


def named(*names: str) -> Any:
    """Declares a field that clients may send under any of these names."""
    return Field(validation_alias=AliasChoices(*names))


class Body(BaseModel):
    """Unknown fields are ignored, and null stands for the default."""

    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        """Drops the fields that are null, so that they take their defaults."""
        if isinstance(given, dict):
            return {name: value for name, value in given.items() if value is not None}
        return given


class NamedSchema(Body):
    """Holds a JSON schema under the name `schema`."""

    rules: Annotated[Schema, named("schema")] = {"type": "object"}


class ResponseFormat(NamedSchema):
    """OpenAI puts a schema in `json_schema`, and llama.cpp beside the type."""

    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: NamedSchema | None = None

    @property
    def syntax(self) -> Syntax | None:
        """The schema that the reply must follow, or None for free text."""
        if self.type == "text":
            return None
        holder = self.json_schema or self
        return Syntax("json_schema", json.dumps(holder.rules))


class Sampling(Body):
    """The samplers, bans and stops that any request for text may set."""

    n: int = Field(1, ge=1, le=MAX_COUNT, description="How many alternatives to write.")
    sampler_seed: Annotated[
        int,
        Field(ge=-(2**63), lt=2**64, description="-1 is random."),
        named("sampler_seed", "seed"),
    ] = -1
    stop: Annotated[FewPhrases, named("stop", "stop_sequence")] = []
    temperature: Amount = 1
    top_k: Range = 0
    top_p: Share = 1
    top_a: Amount = 0
    min_p: Share = 0
    tfs: Share = 1
    typical: Annotated[Share, named("typical", "typical_p")] = 1
    xtc_probability: Share = 0
    xtc_threshold: Share = 0.2
    sampler_order: list[Annotated[int, Field(ge=0, le=REPETITION_ID)]] = Field(
        [6, 0, 1, 3, 4, 2, 5], max_length=len(BY_ID)
    )
    rep_pen: Penalty | None = None
    repetition_penalty: Penalty | None = None
    repeat_penalty: Penalty | None = None
    rep_pen_range: Annotated[Range, named("rep_pen_range", "repetition_penalty_range")] = 320
    rep_pen_slope: Amount = 1
    presence_penalty: float = 0
    frequency_penalty: float = 0
    dry_multiplier: Amount = 0
    dry_base: Amount = 1.75
    dry_allowed_length: Range = 2
    dry_penalty_last_n: Range = 320
    dry_sequence_breakers: Annotated[FewPhrases, BeforeValidator(_from_json)] = list('\n:"*')
    banned_tokens: Annotated[Phrases, named("banned_tokens", "banned_strings")] = []
    logit_bias: Annotated[
        dict[TokenId, float],
        Field(max_length=MAX_BIASES, description="By token id."),
        BeforeValidator(_few_biases),
    ] = {}
    custom_token_bans: Annotated[
        list[TokenId], Field(max_length=MAX_BIASES), BeforeValidator(_split_ids)
    ] = []
    use_default_badwordsids: bool = Field(False, description="Ban EOS, control tokens and [ ].")
    ban_eos_token: Annotated[bool | None, named("ban_eos_token", "ignore_eos")] = None
    genkey: Phrase = Field("", description="A label, by which to abort or check this request.")
    use_userscripts: bool | None = Field(None, description="Run the enabled Lua scripts.")
    grammar: Rules = Field("", description="In GBNF, for the whole reply.")
    grammar_string: Rules = ""
    response_format: ResponseFormat = ResponseFormat()

    @property
    def syntax(self) -> Syntax | None:
        """The grammar that the reply must follow, or else its schema, or else None."""
        if gbnf := (self.grammar or self.grammar_string).strip():
            return Syntax("gbnf", gbnf)
        return self.response_format.syntax

    def generation_settings(self, tokenizer: Tokenizer, tokens: int) -> GenerationSettings:
        """Translates the request's fields into Taleloom's settings for a reply of this length."""
        return GenerationSettings(
            **self._numeric_settings(tokens),
            ending="cut",
            framing="plain",  # a client frames its own prompt
            keep_spelling=False,
            ban_worn_phrases=False,
            seed=None if self.sampler_seed == -1 else self.sampler_seed,
            use_default_badwordids=self.use_default_badwordsids and self.ban_eos_token is not False,
            stop=tuple(filter(None, self.stop)),
            ban=tuple(filter(None, self.banned_tokens)),
            bias=self._bias_rules(tokenizer),
            sampler_order=self._sampler_names(),
            dry_breaker=tuple(filter(None, self.dry_sequence_breakers)),
        )

    def _numeric_settings(self, tokens: int) -> dict[str, Any]:
        """Gives the numbers under Taleloom's names, each brought into Taleloom's own range."""
        same_names = [name for name in type(self).model_fields if name in NUMERIC_SETTINGS]
        numbers: dict[str, Any] = {name: getattr(self, name) for name in same_names}
        penalties = [self.rep_pen, self.repetition_penalty, self.repeat_penalty]
        numbers |= {
            "tokens": tokens,
            "count": self.n,
            "tail_free": self.tfs,
            "repetition_penalty": max(filter(None, penalties), default=1),
            "repetition_range": self.rep_pen_range,
            "repetition_slope": self.rep_pen_slope,
            "dry_range": self.dry_penalty_last_n,
        }
        return {name: GenerationSettings.nearest(name, value) for name, value in numbers.items()}

    def _bias_rules(self, tokenizer: Tokenizer) -> tuple[str, ...]:
        """Writes the biases and the banned token ids as rules such as `[42]=-5`."""
        banned = list(self.custom_token_bans)
        if self.ban_eos_token:
            banned.extend(tokenizer.end_ids)
        biases = self.logit_bias | dict.fromkeys(banned, -MAX_BIAS)
        rules = []
        for token, bias in biases.items():
            amount = min(max(bias, -MAX_BIAS), MAX_BIAS)
            rules.append(f"[{token}]={amount}")
        return tuple(rules)

    def _sampler_names(self) -> tuple[str, ...]:
        """Names the samplers in their order. Repetition comes first if the order leaves it out."""
        ids = self.sampler_order
        if REPETITION_ID not in ids:
            ids = [REPETITION_ID, *ids]
        return tuple(name for id_ in dict.fromkeys(ids) for name in BY_ID[id_].split())
