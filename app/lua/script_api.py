"""Taleloom's side of the `kobold` API: what a script may read and write, and when."""

from dataclasses import asdict, replace
from typing import Any

from taleloom.app.lua import wire
from taleloom.app.lua.edits import HALT, RESTART, SUBMISSION
from taleloom.app.lua.files import config_path, find_module, read_source
from taleloom.app.lua.kobold_settings import FIXED_IN_GENMOD, NAMES, REGENERATING, write_setting
from taleloom.app.lua.logits import LogitEdits
from taleloom.app.lua.proposals import MOST_PROPOSALS, ScriptOutline
from taleloom.app.lua.script import Level, Line, Script
from taleloom.app.lua.state import TurnState
from taleloom.app.lua.vocabulary import context_limit, model_facts, tokenizer_for
from taleloom.app.saving.keys import SCRIPT_STATE
from taleloom.app.settings.groups import MAX_TEXT_LENGTH
from taleloom.app.text.prose import plain_lines
from taleloom.backends.system.errors import TaleloomError

NOTES = {"memory": "memory", "authorsnote": "authors_note", "authorsnotetemplate": "note_template"}
OF_LOGITS = {"set_cells", "set_generated", "bias", "allow_only", "top_k", "best", "stop_row"}
MOST_LINES = 200  # that one call of a hook may log
MAX_ENCODED_CHARACTERS = 4_000_000
MAX_ENCODED_IDS = 2_000_000
SHORT_TEXT = 100_000
SAMPLED_IDS = 5000  # the ids of a longer text are estimated from so many


class ScriptApi:
    """Answers a script's questions during one call of a hook. `_handle_x` answers `x`."""

    def __init__(self, turn: TurnState, script: Script, logit_edits: LogitEdits | None) -> None:
        self._turn = turn
        self._script = script
        self._logit_edits = logit_edits
        self._edits = turn.edits
        self._info = turn.host.world_info
        self._lines = 0

    def __call__(self, question: list[Any]) -> object:
        """Answers one question, which is a name followed by its arguments."""
        name, *arguments = question
        if name in OF_LOGITS:
            return getattr(self._logits(), name)(*arguments)
        return getattr(self, f"_handle_{name}")(*map(self._valid, arguments))

    def _valid(self, value: Any) -> Any:
        """Repairs any text in an argument that is not valid UTF-8, and warns once."""
        if isinstance(value, list):
            return list(map(self._valid, value))
        if not isinstance(value, str) or value.isascii():
            return value
        text = wire.as_bytes(value).decode(errors="replace")
        if text != value and self._turn.is_first_warning(self._script):
            self._handle_log("warning", "Text that is not valid UTF-8 was repaired with \ufffd.")
        return text

    def _only_in(self, phase: str, what: str) -> None:
        """Refuses something unless this hook is the one that is running."""
        if self._turn.phase != phase:
            raise TaleloomError(f"{what} only in {phase}")

    def _logits(self) -> LogitEdits:
        """Gives the logits of this step, or refuses outside `genmod`."""
        if self._logit_edits is None:
            raise TaleloomError("there are logits only in genmod")
        return self._logit_edits

    def _write(self, key: tuple[str, Any, str], value: object, regenerates: bool = False) -> None:
        """Records a write as this script's. One that `regenerates` has the context rebuilt."""
        self._edits.write(self._script, key, value)
        self._turn.stale |= regenerates

    def _text(self, value: object, what: str) -> str:
        """Checks that a value is a text within the limit, and gives it with plain line breaks."""
        if not isinstance(value, str):
            raise TaleloomError(f"{what} must be a string")
        if len(value) > MAX_TEXT_LENGTH:
            raise TaleloomError(f"{what} takes up to {MAX_TEXT_LENGTH:,} characters")
        return plain_lines(value)

    # The sandbox

    def _handle_log(self, level: Level, text: str) -> None:
        """Logs a line that the script has printed, up to a limit for each hook."""
        self._lines += 1
        if self._lines == MOST_LINES:
            level = "warning"
            text = "The rest of this hook's output is left out."
        if self._lines <= MOST_LINES:
            self._turn.host.log(Line(self._script.path.name, level, text.replace("\x1b", "")))

    def _handle_module(self, name: str, only_bundled: bool = False) -> dict[str, str]:
        """Gives the file name and the source of a module for Lua's `require`."""
        path = find_module(name, only_bundled)
        return {"filename": name.replace(".", "/") + path.suffix, "source": read_source(path)}

    def _handle_config_path(self, number: int) -> str:
        """Gives the path of the script's config file, or of a numbered userscript's."""
        return str(config_path((self._userscript(number) if number else self._script).path))

    # kobold

    def _handle_get(self, name: str) -> object:
        """Reads a plain member of `kobold`, such as `memory` or `model`."""
        turn = self._turn
        if name in NOTES:
            return getattr(self._edits.notes, NOTES[name])
        own = {
            "submission": self._edits.submission,
            "feedback": self._edits.snapshot.feedback,
            "spfilename": None,
            "num_outputs": turn.count,
            "generated_rows": turn.count if turn.has_logits else 0,
        }
        return own[name] if name in own else model_facts(turn.loaded)[name]

    def _handle_set(self, name: str, value: object) -> None:
        """Writes a plain member of `kobold`, or refuses one that is read-only."""
        if name in NOTES:
            self._write(
                ("notes", "", NOTES[name]), self._text(value, f"kobold.{name}"), regenerates=True
            )
        elif name == "submission":
            self._only_in("inmod", "kobold.submission can be set")
            if value == "" and not self._edits.chunks:
                raise TaleloomError("kobold.submission cannot be empty while the story is")
            self._write(SUBMISSION, self._text(value, "kobold.submission"))
        elif name != "spfilename":
            raise TaleloomError(f"kobold.{name} cannot be assigned")
        elif value is not None:
            if {"/", "\\"} & set(self._text(value, "kobold.spfilename")):
                raise TaleloomError("kobold.spfilename cannot hold a slash or a backslash")
            self._handle_log("warning", "Taleloom has no soft prompts; spfilename stays nil.")

    def _handle_encode(self, text: str) -> list[int]:
        """Answers `kobold.encode` with the ids of a text."""
        if len(text) > MAX_ENCODED_CHARACTERS:
            raise TaleloomError(f"kobold.encode takes up to {MAX_ENCODED_CHARACTERS:,} characters")
        tokenizer = tokenizer_for(self._turn.loaded)
        if len(text) > SHORT_TEXT and tokenizer.count(text, SAMPLED_IDS) > MAX_ENCODED_IDS:
            raise TaleloomError(f"kobold.encode gives up to about {MAX_ENCODED_IDS:,} ids")
        return tokenizer.encode_markup(text)

    def _handle_pieces(self) -> list[str]:
        """Gives the text of every token, from which the runtime decodes ids."""
        return list(map(wire.as_text, tokenizer_for(self._turn.loaded).pieces))

    def _handle_halt(self) -> None:
        """Answers `kobold.halt_generation`, which skips the model or stops it after this token."""
        if self._logit_edits:
            self._logit_edits.turn.halt = True
        elif self._turn.phase == "inmod":
            self._write(HALT, True)

    def _handle_restart(self, sequence: Any) -> None:
        """Answers `kobold.restart_generation`, which asks for another turn after an output."""
        self._only_in("outmod", "kobold.restart_generation can be called")
        sequence = 0 if sequence is None else sequence
        if type(sequence) not in (int, float) or not sequence >= 0 or sequence % 1 != 0:
            raise TaleloomError("kobold.restart_generation takes a whole number from 0")
        if sequence > self._turn.count > 1:
            raise TaleloomError(f"there is no output {int(sequence)}")
        self._write(RESTART, int(sequence))

    def _handle_lend_rows(self, first: int) -> None:
        """Puts the logits, from one row on, in the memory that the script's process shares."""
        assert self._script.process
        self._script.process.lend(self._logits().turn.logits[first:])

    def _handle_set_row(self, row: int) -> None:
        """Takes one row of logits back from the shared memory."""
        assert self._script.process
        self._logits().set_row(row, self._script.process.rows[0])

    def _handle_generated(self) -> list[list[int]]:
        """Gives the ids that each alternative has written in this turn."""
        return self._logit_edits.turn.generated if self._logit_edits else self._turn.generated

    def _handle_outputs(self) -> list[str]:
        """Gives the finished text of each alternative."""
        return self._turn.outputs

    def _handle_set_outputs(self, texts: list[str]) -> None:
        """Records the outputs that the script has changed."""
        for index, (old, new) in enumerate(zip(self._turn.outputs, texts, strict=True)):
            if new != old:
                self._write(("output", index, ""), self._text(new, f"kobold.outputs[{index + 1}]"))

    # kobold.settings

    def _handle_setting(self, name: str) -> object:
        """Reads one of `kobold.settings` by any of its names."""
        return self._turn.prompter.setting(NAMES[name]) if name in NAMES else None

    def _handle_settings(self) -> dict[str, object]:
        """Reads all of `kobold.settings`."""
        return {name: self._handle_setting(name) for name in NAMES}

    def _handle_set_setting(self, alias: object, value: object) -> None:
        """Writes one of `kobold.settings`. An unknown name is ignored, as in KoboldAI."""
        if not isinstance(alias, str) or not (name := NAMES.get(alias)):
            return
        if name in FIXED_IN_GENMOD and self._turn.phase == "genmod":
            raise TaleloomError(f"kobold.settings.{alias} cannot be set in genmod")
        if write_setting(self._edits, self._script, name, value, context_limit(self._turn.loaded)):
            self._turn.stale |= name in REGENERATING

    # kobold.story and kobold.worldinfo

    def _handle_chunks(self) -> list[int]:
        """Lists the numbers of the story's chunks."""
        return [chunk.num for chunk in self._edits.chunks]

    def _handle_chunk(self, num: int) -> str | None:
        """Gives a chunk's text, or None if there is no such chunk."""
        return self._edits.content(num)

    def _handle_set_chunk(self, num: int, value: object) -> None:
        """Replaces a chunk's text. An empty one deletes any chunk but the first."""
        text = self._text(value, "chunk.content")
        if self._edits.content(num) is not None:
            if not text and num == 0:
                raise TaleloomError("the prompt cannot be deleted")
            self._write(("chunk", num, ""), text, regenerates=True)

    def _handle_entries(self) -> list[int]:
        """Lists the ids of the lore entries."""
        return self._info.entries(self._edits)

    def _handle_entry(self, uid: int) -> object:
        """Gives a lore entry's fields under KoboldAI's names."""
        return self._info.entry(self._edits, uid)

    def _handle_set_entry(self, uid: int, name: object, value: object) -> None:
        """Writes one field of a lore entry."""
        self._info.set_entry(self._edits, self._script, uid, name, value)
        self._turn.stale |= name != "comment"

    def _handle_folders(self) -> list[int]:
        """Lists the ids of the lore folders."""
        return self._info.folders(self._edits)

    def _handle_folder(self, uid: int) -> object:
        """Gives a lore folder's name and entries."""
        return self._info.folder(self._edits, uid)

    def _handle_rename_folder(self, uid: int, name: object) -> None:
        """Renames a lore folder."""
        self._info.rename_folder(self._edits, self._script, uid, name)

    def _handle_context(self, text: str, scan: bool, note: bool, allowed: list[int] | None) -> str:
        """Answers `compute_context` with the text that the model would read."""
        excerpt = self._turn.prompter.excerpt(text)
        wanted = set(allowed or [])
        lore = (e for uid, e in self._edits.lore.items() if allowed is None or uid in wanted)
        notes = excerpt.notes if note else replace(excerpt.notes, authors_note="")
        excerpt = replace(excerpt, lore=tuple(lore), notes=notes, scan_story=scan)
        return self._turn.prompter.context(excerpt).text

    # taleloom

    def _handle_tokens_containing(self, text: str) -> list[int]:
        """Lists the id of every token whose text holds this one."""
        wanted = text.encode()
        pieces = tokenizer_for(self._turn.loaded).pieces
        return [id_ for id_, piece in enumerate(pieces) if wanted in piece]

    def _handle_add_rule(self, kind: str, value: object) -> None:
        """Bans a phrase, biases it or stops at it, for this turn."""
        self._only_in("inmod", "phrases can be banned, biased or stopped at")
        text = self._text(value, "the phrase")
        rules = (*getattr(self._edits.settings, kind), *self._edits.written("rules", kind), text)
        self._edits.settings.with_field(kind, rules)  # checks them
        self._write(("rules", kind, text), value=True)

    def _handle_state(self) -> object:
        """Gives the script's stored `taleloom.state`, as JSON."""
        stored = self._edits.stored(SCRIPT_STATE.name).get(self._script.path.name)
        return stored if isinstance(stored, str) else "[]"

    def _handle_set_state(self, text: str) -> None:
        """Records the script's `taleloom.state`, to be stored with the story."""
        key = ("stored", SCRIPT_STATE.name, self._script.path.name)
        self._write(key, self._text(text, "taleloom.state"))

    # koboldcore

    def _userscript(self, number: int) -> Script:
        """Gives the userscript with this number, counted from 1."""
        if not 0 < number <= len(self._turn.userscripts):
            raise TaleloomError(f"there is no userscript {number}")
        return self._turn.userscripts[number - 1]

    def _handle_userscripts(self) -> list[dict[str, str]]:
        """Gives a core script the header of each userscript."""
        return [asdict(script.header) for script in self._turn.userscripts if script.header]

    def _handle_is_config_open(self, number: int) -> bool:
        """Tells whether a userscript has its config file open."""
        return self._userscript(number).has.get("config_open", False)

    def _handle_run_script(self, number: int, hook: str) -> None:
        """Runs a userscript's hook for a core script."""
        self._turn.call(self._userscript(number), hook)

    # The outline

    def _outline(self) -> ScriptOutline:
        """Gives the story's outline, or refuses for a bare prompt."""
        if not (outline := self._edits.snapshot.outline):
            raise TaleloomError("a prompt that belongs to no story has no outline")
        return outline

    def _handle_outline(self) -> list[dict[str, Any]]:
        """Lists the book's parts, chapters and scenes."""
        return self._outline().entries() if self._edits.snapshot.outline else []

    def _handle_entry_text(self, id_: object) -> str:
        """Gives an entry's own words."""
        return self._outline().text(id_)

    def _handle_propose(
        self, is_comment: bool, id_: str, first: object, last: object, text: object
    ) -> None:
        """Records a suggestion or a comment, which the script's name signs."""
        if len(self._edits.written("proposals")) >= MOST_PROPOSALS:
            raise TaleloomError(
                f"scripts may make {MOST_PROPOSALS:,} suggestions and comments a turn"
            )
        words = self._text(text, "the text")
        proposal = self._outline().proposal(
            self._script.path.stem, id_, first, last, words, is_comment
        )
        self._write(("proposals", "", proposal.id), proposal)
