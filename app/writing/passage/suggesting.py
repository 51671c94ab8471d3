"""The next few words, for a writer who has paused."""

import re
from dataclasses import replace

from taleloom.app.generation.request import Request
from taleloom.app.models.loading import LoadedModel
from taleloom.app.text.prose import UNSPACED, sentence_ends
from taleloom.app.writing.passage.tasks import TaskInput, request_for

TOKENS = 10


def suggestion_request(loaded: LoadedModel, asked: TaskInput) -> Request:
    """Makes the request for the few likeliest words.

    The prompt is Write's own, which has been read ahead.
    """
    request, _ = request_for(loaded, asked)
    tokens = min(TOKENS, asked.settings.most_tokens)
    settings = replace(
        request.settings, tokens=tokens, count=1, ending="cut", single_line=True, temperature=0
    )
    return replace(request, settings=settings, quotations=None)


def suggestion_in(passage: str) -> str:
    """Gives the whole words of a passage, up to the end of its first sentence.

    Emphasis is left to the writer.
    """
    text = passage.replace("*", "")
    if end := next((end for end, _ in sentence_ends(text)), None):
        return text[:end]
    return text if UNSPACED.match(text[-1:]) else re.sub(r"\s*\S*\Z", "", text)
