"""Stores the fields of a comment or a suggestion as JSON, in the value of a span."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from taleloom.app.saving.database import compact_json


def stored_fields(value: NamedTuple) -> str:
    """Gives the fields that are not as usual, as a JSON object."""
    usual = value._field_defaults
    fields = value._asdict().items()
    return compact_json({name: each for name, each in fields if usual.get(name) != each})


def fields_from(stored: str, example: NamedTuple) -> dict[str, Any]:
    """Reads those fields that the example has, and that are of the same type as its own."""
    try:
        fields = dict(json.loads(stored))
    except (ValueError, TypeError, RecursionError):
        return {}
    kinds = {name: type(each) for name, each in example._asdict().items()}
    values = {
        name: tuple(each) if isinstance(each, list) else each for name, each in fields.items()
    }
    return {name: each for name, each in values.items() if type(each) is kinds.get(name)}


def stored_time(moment: datetime) -> str:
    """Gives a time as it is stored, such as 2027-01-31T09:30:00Z. One without a zone is local."""
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def time_now() -> str:
    """Gives the present time as it is stored."""
    return stored_time(datetime.now(UTC))


def local_time(stored: str, form: str = "%d %b %Y, %H:%M") -> str:
    """Words a stored time for the writer. One that is unknown gives nothing."""
    with suppress(ValueError, OverflowError, OSError):
        return f"{datetime.fromisoformat(stored).astimezone():{form}}".lstrip("0")
    return ""
