"""taleloom check"""

import sys
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Option

from taleloom.app.checking import deciding
from taleloom.app.checking.checks import findings_in
from taleloom.app.checking.clashes.answers import Answers
from taleloom.app.checking.clashes.pairs import ask_about_facts
from taleloom.app.checking.clashes.statements import lore_texts
from taleloom.app.checking.finding import Finding
from taleloom.app.checking.proofreading import proofreader
from taleloom.app.checking.proofreading.memory import Memory
from taleloom.app.checking.prose import Prose
from taleloom.app.formats.write.own_json import places_without_pictures
from taleloom.app.language import dictionaries
from taleloom.app.lua import library
from taleloom.app.lua.checks import ScriptChecks
from taleloom.app.saving.keys import DICTIONARY, DISMISSED_FINDINGS
from taleloom.app.story.derived.pointing import numbered_entry
from taleloom.app.story.files.library import open_to_read
from taleloom.app.story.notes.language import checks_spelling
from taleloom.app.story.story import Story
from taleloom.app.text.spelling import Speller
from taleloom.app.turn.turn import Turn
from taleloom.backends.system.errors import TaleloomError
from taleloom.ui.cli.options import Given, JsonFlag, ModelFlag, load_flags
from taleloom.ui.cli.output import load_with_progress, progress_bar, report
from taleloom.ui.cli.scripted import ScriptFlag, hosting
from taleloom.ui.cli.stories import StoryArgument, opening

Ids = list[str] | None


@load_flags
def check(
    loading: Given,
    path: StoryArgument,
    entry: Annotated[str | None, Option(metavar="N", help="Only this entry.")] = None,
    proofread: Annotated[bool, Option("--proofread", help="Have the model read it too.")] = False,
    clashes: Annotated[
        bool, Option("--clashes", help="Have the model look for facts that disagree.")
    ] = False,
    suggest: Annotated[
        bool, Option("--suggest", help="Make suggestions of the corrections.")
    ] = False,
    ignore: Annotated[Ids, Option(metavar="ID", help="Dismiss this finding.")] = None,
    never: Annotated[Ids, Option(metavar="ID", help="Dismiss it, and all like it.")] = None,
    bring_back: Annotated[bool, Option("--bring-back", help="Show the dismissed again.")] = False,
    dictionary: Annotated[
        Path | None, Option(metavar="FILE.dic", help="Use this dictionary for its language.")
    ] = None,
    script: ScriptFlag = None,
    model: ModelFlag = None,
    as_json: JsonFlag = False,
) -> None:
    """Check the spelling and count what repeats. With --proofread, a model looks for slips too."""
    with closing(open_to_read(path)) as story:
        chosen = numbered_entry(story, entry) if entry else None
        start, end = (chosen.start, chosen.end) if chosen else (0, story.length)
        prose = Prose.of(story)
        if dictionary:
            dictionaries.choose(prose.language, dictionary)
        speller = _speller(story, prose.language)
        memory = Memory(story.path)
        lore = lore_texts(story)
        answers = Answers(story.path)
        if proofread or clashes:
            loaded = load_with_progress(model, loading | {"draft": "off"})
            with progress_bar() as progress:
                if proofread:
                    within = (start, end)
                    proofreader.proofread(loaded, prose, memory, within=within, progress=progress)
                if clashes:
                    ask_about_facts(loaded, Turn(loaded).ask, prose, lore, answers, progress)
        found = findings_in(prose, speller, memory, lore, answers) + _by_scripts(story, script)
    found = sorted((each for each in found if start <= each.start < end), key=lambda each: each[:3])
    found = _with_corrections(found, speller)
    with opening(path, to_change=bool(suggest or ignore or never or bring_back)) as story:
        if story.text != prose.text and (suggest or ignore or never):
            raise TaleloomError(f"{path.name} has changed meanwhile. Run the command again.")
        if bring_back:
            deciding.bring_back(story)
        found = _dismissing(story, prose.text, found, ignore or [], never or [])
        if suggest:
            deciding.suggest(story, found)
    _report(prose.text, found, as_json)


def _speller(story: Story, language: str) -> Speller | None:
    """Gives the story's speller, and first fetches its dictionary if it lacks one."""
    if not story.length or not checks_spelling(story):
        return None
    if offer := dictionaries.missing_for(language):
        print(f"Fetching {offer.package}, whose licence is {offer.licence}.", file=sys.stderr)
        try:
            with progress_bar() as progress:
                dictionaries.fetch(offer, progress)
        except TaleloomError as error:
            print(error, file=sys.stderr)
    speller = dictionaries.speller_for(language)
    if speller:
        speller.learn(story.lore.values(), story.stored(DICTIONARY))
    else:
        print(f"Spelling is not checked: there is no dictionary for {language}.", file=sys.stderr)
    return speller


def _by_scripts(story: Story, names: list[str] | None) -> list[Finding]:
    """Gives the findings of the story's scripts, and of those that are named."""
    with hosting(names, {}) as host:
        named, scripting = host.wanted
        host.enable([*library.enabled(story), *named], scripting)
        return ScriptChecks(story, None).run(host) if host.active else []


def _with_corrections(findings: list[Finding], speller: Speller | None) -> list[Finding]:
    """Gives each misspelling its likeliest correction."""
    correction = cache(speller.correction) if speller else str
    return [
        each._replace(suggestion=each.suggestion or correction(each.text))
        if each.kind == "spelling"
        else each
        for each in findings
    ]


def _dismissing(
    story: Story, text: str, findings: list[Finding], ignored: list[str], never: list[str]
) -> list[Finding]:
    """Dismisses the findings with some ids, and gives those that are left."""
    by_id = {deciding.finding_id(text, each): each for each in findings}
    for ids, dismiss in [(ignored, deciding.ignore), (never, deciding.never)]:
        for id_ in ids:
            if id_ not in by_id:
                raise TaleloomError(f"{story.path.name} has no finding {id_}.")
            dismiss(story, by_id[id_])
    own_words = {("spelling", by_id[id_].text) for id_ in never}
    left = (each for each in findings if (each.kind, each.text) not in own_words)
    return deciding.undismissed(text, left, story.stored(DISMISSED_FINDINGS))


def _report(text: str, findings: list[Finding], as_json: bool) -> None:
    """Prints some findings."""
    place = places_without_pictures(text)
    listed = [
        {
            "id": deciding.finding_id(text, each),
            "kind": each.kind,
            "start": place(each.start),
            "text": each.text,
            "suggestion": each.suggestion,
            "message": each.message,
        }
        for each in findings
    ]
    lines = []
    for each in listed:
        offered = each["kind"] == "spelling" and each["suggestion"]
        line = "{id}  {start:8}  {kind:8}  {message}".format(**each)
        lines.append(f"{line} Perhaps “{offered}”." if offered else line)
    report({"findings": listed}, as_json, lines or ["Nothing was found."])
