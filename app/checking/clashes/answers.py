"""Asks a model whom a statement is about, and keeps what it has answered."""

import json
from contextlib import suppress
from pathlib import Path

from taleloom.app.checking.clashes.statements import Statement
from taleloom.app.generation.request import Request
from taleloom.app.language import prompts
from taleloom.app.models.loading import LoadedModel
from taleloom.app.saving.contexts import contexts_folder, keep_json
from taleloom.app.story.content.ids import id_from
from taleloom.app.writing.asking.answers import escaped, instruction_request

FILE = "clashes-1.json"
TOKENS = 16  # of an answer


class Answers:
    """The answers to the questions about a story, and which model gave each. It is only a cache."""

    def __init__(self, story: Path | None) -> None:
        """Reads what was kept for a story. Without one, nothing is kept on disk."""
        self._story = story
        self._known: dict[str, tuple[str, str]] = {}
        if story:
            with suppress(OSError, ValueError, TypeError, AttributeError):
                stored = json.loads((contexts_folder(story) / FILE).read_bytes())
                self._known = {key: (model, said) for key, (model, said) in stored.items()}

    def __bool__(self) -> bool:
        return bool(self._known)

    def has(self, statement: Statement, model: str) -> bool:
        """Tells whether the model of this name has been asked about a statement."""
        return self._known.get(_key(statement), ("", ""))[0] == id_from(model)

    def person(self, statement: Statement) -> str | None:
        """Gives the one of the cast whom a statement is about, if that is known."""
        if statement.clue.matter == "alive":  # whose name stands beside the deed
            return next(iter(statement.people.values()))
        _, said = self._known.get(_key(statement), ("", ""))
        said = said.strip().casefold()
        choices = _choices(statement)
        for choice in sorted(choices, key=len, reverse=True):
            if said.startswith(choice.casefold()):
                return choices[choice]
        return None

    def keep(self, statement: Statement, model: str, said: str) -> None:
        """Notes a model's answer."""
        self._known[_key(statement)] = (id_from(model), said)

    def save(self) -> None:
        """Writes the file, if the disk takes it."""
        if self._story:
            keep_json(self._story, FILE, self._known)


def request_about(loaded: LoadedModel, statement: Statement) -> Request:
    """Makes the request that asks whom a statement is about."""
    return instruction_request(
        loaded,
        _question(statement),
        prompts.QUESTION_HEADING,
        tokens=TOKENS,
        temperature=0,
        seed=None,
        grammar="|".join(map(escaped, _choices(statement))),
    )


def _choices(statement: Statement) -> dict[str, str | None]:
    """Gives the answers that the model may give, each with whom of the cast it means."""
    return {**statement.people, prompts.SOMEONE_ELSE: None}


def _question(statement: Statement) -> str:
    """Words the question about a statement."""
    clue = statement.clue
    named = statement.named[0] if statement.named else ""
    return prompts.FACT.format(
        passage=statement.passage,
        question=prompts.FACT_QUESTIONS[clue.matter].format(word=clue.word, name=named),
        choices=", ".join(_choices(statement)),
    )


def _key(statement: Statement) -> str:
    """Gives a short key, which lasts while the question about a statement does."""
    return id_from(_question(statement))
