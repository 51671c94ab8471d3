"""Frames one instruction as a model was trained to expect it."""

from datetime import datetime
from pathlib import Path

from taleloom.backends.checkpoint.configs import read_config
from taleloom.backends.tokenizer import Tokenizer

MARK = "\ue000instruction\ue000"
MAX_TEMPLATE_BYTES = 2**20


def chat_frame(folder: Path, tokenizer: Tokenizer) -> tuple[list[int], list[int]] | None:
    """The tokens before and after a user's message, or None without a template that works.

    The template never sees the writer's text, so that text can never become a control token.
    """
    from jinja2.sandbox import ImmutableSandboxedEnvironment

    settings = read_config(folder / "tokenizer_config.json")
    tokens = {
        name: value.get("content") if isinstance(value, dict) else value
        for name, value in settings.items()
        if name.endswith("_token") and value
    }
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    try:
        template = _source(folder / "chat_template.jinja", settings.get("chat_template"))
        text = environment.from_string(template).render(
            messages=[{"role": "user", "content": MARK}],
            add_generation_prompt=True,
            enable_thinking=False,
            strftime_now=datetime.now().strftime,
            **tokens,
        )
    except Exception:  # a template can fail in any way that Python can
        return None
    before, found, after = text.partition(MARK)
    return (tokenizer.encode_markup(before), tokenizer.encode_markup(after)) if found else None


def _source(path: Path, configured: object) -> str:
    if path.is_file() and path.stat().st_size <= MAX_TEMPLATE_BYTES:
        return path.read_text(encoding="utf-8-sig")
    if isinstance(configured, list):
        configured = next(item["template"] for item in configured if item["name"] == "default")
    return configured if isinstance(configured, str) else ""
