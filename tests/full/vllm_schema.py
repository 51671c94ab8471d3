"""Run with vLLM importable. Checks the exchanges on standard input with vLLM's own classes."""

import json
import sys

from vllm.entrypoints.openai.completion import protocol as completion
from vllm.entrypoints.serve.engine.protocol import ModelList
from vllm.entrypoints.serve.tokenize import protocol as tokenize

REPLIES = {
    "/v1/models": ModelList,
    "/v1/completions": completion.CompletionStreamResponse,
    "/tokenize": tokenize.TokenizeResponse,
    "/detokenize": tokenize.DetokenizeResponse,
}
REQUESTS = {
    "/v1/completions": completion.CompletionRequest,
    "/tokenize": tokenize.TokenizeCompletionRequest,
    "/detokenize": tokenize.DetokenizeRequest,
}


def known(kind, value):
    """vLLM passes over a field that it does not know, which would hide a misspelling."""
    parsed = kind.model_validate(value)
    for part in [parsed, *getattr(parsed, "choices", [])]:
        assert not part.model_extra, f"{kind.__name__} has no {list(part.model_extra)}"
    return parsed


for path, body, replies in json.load(sys.stdin):
    if body is not None:
        request = known(
            tokenize.TokenizeChatRequest if "messages" in body else REQUESTS[path], body
        )
        if path == "/v1/completions":
            request.to_sampling_params(request.max_tokens)  # which checks each range
    for reply in replies:
        if reply != "[DONE]":
            known(REPLIES[path], reply)
