"""A client's request under Lua scripts."""

from collections.abc import Callable
from dataclasses import replace

from taleloom.app.context.build import Context
from taleloom.app.context.excerpt import Excerpt
from taleloom.app.generation.request import Passage, Request
from taleloom.app.generation.stoppers import StopButton
from taleloom.app.lua.host import Host
from taleloom.app.lua.loose import write_loose
from taleloom.app.models import LoadedModel
from taleloom.app.settings import Writing
from taleloom.backends.errors import Cancelled
from taleloom.ui.http.prompts import Order

MOST_TURNS = 32
# A scripted story drops <|comments|>, which is how most control tokens look. A joiner hides them.
COMMENT_START, HIDDEN_START = "<|", "<\u2060|"

Generate = Callable[[Request, str | None], list[Passage]]
"""Writes a request. It is given the text of the earlier turns, or None if scripts may rewrite."""


def write_scripted(
    host: Host, loaded: LoadedModel, order: Order, generate: Generate, button: StopButton
) -> list[Passage]:
    """Each passage begins with the text that the turns before it kept."""
    kept: list[str] = []

    def build(excerpt: Excerpt, settings: Writing, limit: int) -> tuple[Request, Context]:
        text = excerpt.text.replace(HIDDEN_START, COMMENT_START)
        return order.build(replace(excerpt, text=text), settings, limit)

    try:
        passages = write_loose(
            host,
            loaded,
            replace(order.excerpt, text=order.excerpt.text.replace(COMMENT_START, HIDDEN_START)),
            order.settings,
            lambda request, may_show: generate(request, "".join(kept) if may_show else None),
            lambda: button.pressed or len(kept) >= MOST_TURNS,
            build,
            kept.append,
        )
    except Cancelled:
        passages = [Passage(0, finish="stopped")]
    return [replace(passage, text="".join(kept) + passage.text) for passage in passages]
