"""The model's tokenizer and chat template, on the routes where each client looks for them."""

from typing import Annotated, Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from taleloom.ui.http.bodies import Body, Prose, TokenId, named
from taleloom.ui.http.prompts import encode_prompt
from taleloom.ui.http.refusals import KoboldError, OpenAiError, documented, wrong_key
from taleloom.ui.http.service import KEY_DOCS, Service, ServiceDependency

MAX_IDS = 2**19
KEYLESS_LENGTH = 100  # characters or tokens: mikupad asks about a biased phrase without its key

router = APIRouter(tags=["Vocabulary"], dependencies=[KEY_DOCS])
AS_KOBOLD = documented(KoboldError)
AS_OPENAI = documented(OpenAiError)


class Counting(Body):
    """A text to turn into tokens."""

    prompt: Annotated[Prose, named("prompt", "text")]
    special: Annotated[bool, named("special", "add_bos_token")] = Field(
        True, description="Count what the model expects first, such as BOS."
    )
    parse_special: bool = True

    def ids(self, service: Service) -> list[int]:
        """Encodes the text with the open model's tokenizer."""
        tokenizer = service.loaded.model.tokenizer
        ids = encode_prompt(tokenizer, self.prompt, as_markup=self.parse_special)
        return ids if self.special else ids[len(tokenizer.start_ids) :]


class Spelling(Body):
    """Tokens to turn into text."""

    ids: Annotated[list[TokenId], Field(max_length=MAX_IDS), named("ids", "tokens")]

    def text(self, service: Service) -> str:
        """Decodes the tokens with the open model's tokenizer."""
        pieces = service.loaded.model.tokenizer.spell(self.ids)
        return b"".join(pieces).decode(errors="replace")


class Counted(BaseModel):
    """A text's tokens in `ids`, and their number in `value`."""

    value: int
    ids: list[int]


class Encoded(BaseModel):
    """A text's tokens, and their number in `length`."""

    length: int
    tokens: list[int]


@router.post("/api/extra/tokencount", responses=AS_KOBOLD)
def count_tokens(body: Counting, service: ServiceDependency) -> Counted:
    """Turns a text into tokens, and counts them."""
    ids = body.ids(service)
    return Counted(value=len(ids), ids=ids)


@router.post("/api/extra/detokenize", responses=AS_KOBOLD)
def detokenize(body: Spelling, service: ServiceDependency) -> dict[str, str | bool]:
    """Turns tokens into text."""
    return {"result": body.text(service), "success": True}


@router.post("/v1/token/encode", responses=AS_OPENAI)
@router.post("/v1/internal/encode", responses=AS_OPENAI)
@router.post("/v1/internal/token-count", responses=AS_OPENAI)
def encode(body: Counting, request: Request, service: ServiceDependency) -> Encoded:
    """Turns a text into tokens, and counts them."""
    _check_key(request, len(body.prompt))
    ids = body.ids(service)
    return Encoded(length=len(ids), tokens=ids)


@router.post("/v1/token/decode", responses=AS_OPENAI)
@router.post("/v1/internal/decode", responses=AS_OPENAI)
def decode(body: Spelling, request: Request, service: ServiceDependency) -> dict[str, str]:
    """Turns tokens into text."""
    _check_key(request, len(body.ids))
    return {"text": body.text(service)}


@router.get("/props", responses=AS_KOBOLD)
def properties(service: ServiceDependency) -> dict[str, Any]:
    """Gives the model's properties as llama.cpp does. SillyTavern reads the template."""
    model = service.loaded.model
    template, tokens = model.tokenizer.template()
    return {
        "chat_template": template,
        "bos_token": tokens.get("bos_token", ""),
        "eos_token": tokens.get("eos_token", ""),
        "total_slots": service.serving.queue,
        "default_generation_settings": {"n_ctx": model.context_limit},
    }


def _check_key(request: Request, length: int) -> None:
    """Refuses a caller without the key, unless it asks about only a few words."""
    if length > KEYLESS_LENGTH and not request.state.trusted:
        raise wrong_key()
