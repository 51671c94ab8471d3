"""Plans a book from the top: its parts, a part's chapters, and a chapter's scenes."""

from dataclasses import dataclass, replace

from taleloom.app.language import prompts
from taleloom.app.recall.series import earlier_synopses, with_earlier_lore
from taleloom.app.settings.groups import LoreEntry
from taleloom.app.story.derived.counting import entry_words
from taleloom.app.story.derived.fingerprints import ReadableBook
from taleloom.app.story.derived.standing_lore import lore_with_secrets
from taleloom.app.story.derived.withholding import withheld
from taleloom.app.story.editing import rearranging
from taleloom.app.story.notes.goals import goals_of
from taleloom.app.story.outline.cards import LONGEST_TITLE, Card
from taleloom.app.story.outline.entries import Entry, all_of, entry_at
from taleloom.app.story.outline.lines import ROLES, Role
from taleloom.app.story.story import Story
from taleloom.app.writing.asking.proposals import MOST_CARDS, Proposal, next_synopsis, recent_text
from taleloom.backends.system.errors import TaleloomError

USUAL_BOOK_WORDS = 60_000  # where the writer has set no goal
WORDS_OF: dict[Role, int] = {"part": 20_000, "chapter": 3000, "scene": 1000}
LEAST_WITHIN = 2
LEAST_PARTS = 3
MOST_PARTS = 6
USUAL_NEXT_SCENES = 6
MOST_CHAPTERS_WITHOUT_PARTS = 15
ITEM_WORDINGS: dict[Role, str] = {
    "part": prompts.PLAN_OF_PART,
    "chapter": prompts.PLAN_OF_CHAPTER,
    "scene": prompts.PLAN_OF_SCENE,
}


@dataclass(frozen=True)
class Level:
    """What is to be planned: entries of a role, within one entry or else at the book's end."""

    role: Role
    within: Entry | None = None

    def __post_init__(self) -> None:
        if self.within and ROLES.index(self.within.role) != ROLES.index(self.role) - 1:
            raise TaleloomError(
                f"“{self.within.label}” is a {self.within.role}. Chapters are planned within "
                "a part, and scenes within a chapter."
            )

    @property
    def title(self) -> str:
        """What it is called in a list of levels."""
        if self.within:
            return f"The {self.role}s of “{self.within.label}”"
        return "The next scenes" if self.role == "scene" else f"The book's {self.role}s"


def planned_words(story: Story) -> int:
    """Gives the length that the book is planned for."""
    return goals_of(story).book or USUAL_BOOK_WORDS


def levels(story: Story) -> list[Level]:
    """Lists all that could be planned, from the top down and in the order of the book."""
    found = [Level(role) for role in ROLES]
    for entry in _in_book(story):
        if entry.is_headed and entry.role != "scene":
            found.append(Level("chapter" if entry.role == "part" else "scene", entry))
    return found


def next_level(story: Story, position: int) -> Level:
    """Gives what a writer at a place is likeliest to plan: the first card that is not filled in."""
    entries = _in_book(story)
    if not any(entry.is_headed for entry in entries):
        is_long = planned_words(story) > MOST_CHAPTERS_WITHOUT_PARTS * WORDS_OF["chapter"]
        return Level("part" if is_long else "chapter")
    here = entry_at(story.entries(), position)
    unfilled = [
        level
        for level in levels(story)
        if level.within and level.within.card.synopsis and not level.within.children
    ]
    at_cursor = [level for level in unfilled if level.within is here]
    return next(iter(at_cursor + unfilled), Level("scene"))


def usual_count(story: Story, level: Level) -> int:
    """Gives how many entries of a level make a book of the goal's length."""
    entries = _in_book(story)
    if level.within:
        alike = [entry for entry in entries if entry.role == level.within.role]
        words = planned_words(story) / max(len(alike), 1)
        if level.role == "scene":  # other parts may yet get their chapters
            words = min(words, WORDS_OF["chapter"])
        count = round(words / WORDS_OF[level.role]) - len(level.within.children)
    elif level.role == "scene":
        return USUAL_NEXT_SCENES
    else:
        count = round(planned_words(story) / WORDS_OF[level.role])
        if level.role == "part":
            count = min(max(count, LEAST_PARTS), MOST_PARTS)
        count -= sum(entry.role == level.role for entry in entries)
    return min(max(count, LEAST_WITHIN), MOST_CARDS)


def words_due(story: Story, entry: Entry) -> int | None:
    """Gives the words that an entry lacks of its share of the book's goal, if there is a goal."""
    if not (goal := goals_of(story).book):
        return None
    innermost = [each for each in _in_book(story) if not each.children]
    own = sum(entry.start <= each.start < entry.end for each in innermost)
    share = goal * own // max(len(innermost), 1)
    is_lone_scene = entry.parent is not None and len(entry.parent.children) == 1
    role: Role = "scene" if entry.role == "scene" and not is_lone_scene else "chapter"
    return min(share, WORDS_OF[role]) - entry_words(entry)  # the rest may not be planned yet


def plan_of(story: Story, level: Level, count: int | None = None) -> Proposal:
    """Asks for the cards of a level, which tell only its own stretch of the story."""
    count = usual_count(story, level) if count is None else count
    task, texts = _within(story, level.within) if level.within else _at_end(story, level.role)
    scenes = sum(entry.role == "scene" for entry in _in_book(story))
    task = task.format(
        count=count,
        items=prompts.PLURALS[level.role],
        whole=level.within.role if level.within else "",
        words=planned_words(story),
        total=max(planned_words(story) // WORDS_OF["scene"], scenes + count),
        first=scenes + 1,
    )
    return Proposal(
        template=prompts.PLAN,
        heading=prompts.PLAN_HEADING,
        count=count,
        notes=story.notes,
        lore=_lore_for(story, level),
        texts={prompts.TITLE_OF_SERIES: earlier_synopses(story), **texts},
        words={"task": task, "what": ITEM_WORDINGS[level.role]},
        is_titled=True,
        is_within=bool(level.within),
    )


def _at_end(story: Story, role: Role) -> tuple[str, dict[str, str]]:
    """Gives the task and the texts for planning on from the premise and the book so far."""
    if not story.notes.premise.strip():
        raise TaleloomError("Give the book a premise first.")
    title = prompts.TITLE_OF_SYNOPSES
    so_far = _synopses(story, _in_book(story))
    if not so_far:
        title = prompts.TITLE_OF_TEXT_SO_FAR
        so_far = recent_text(story, story.length).strip()
    if role == "scene":
        return prompts.NEXT_SCENES if so_far else prompts.FIRST_SCENES, {title: so_far}
    return prompts.PLAN_REST if so_far else prompts.PLAN_BOOK, {title: so_far}


def _within(story: Story, whole: Entry) -> tuple[str, dict[str, str]]:
    """Gives the task and the texts for breaking one entry's synopsis down."""
    synopsis = ReadableBook(story).synopsis_of(whole)
    if not synopsis.strip():
        raise TaleloomError(f"Give “{whole.label}” a synopsis first, on its card.")
    entries = _in_book(story)
    before = [entry for entry in entries if entry.end <= whole.start and entry.role == whole.role]
    return prompts.PLAN_WITHIN, {
        prompts.TITLE_OF_EARLIER: _synopses(story, before),
        prompts.TITLE_OF_LATER: next_synopsis(story, whole),
        prompts.TITLE_OF_WHOLE.format(whole=whole.role): synopsis,
        prompts.TITLE_OF_PLANNED: _synopses(story, [e for e in entries if e.parent is whole]),
    }


def _in_book(story: Story) -> list[Entry]:
    """Lists the entries that are not left out."""
    return [entry for entry in all_of(story.entries()) if not entry.is_aside]


def _synopses(story: Story, entries: list[Entry]) -> str:
    """Gives the synopses of some entries, one on each line."""
    return "\n".join(filter(None, map(ReadableBook(story).synopsis_of, entries)))


def card_of(line: str) -> Card:
    """Makes a card of a title, a colon and a synopsis, or of a synopsis alone."""
    title, colon, synopsis = line.partition(":")
    if not colon or len(title) > LONGEST_TITLE or not synopsis.strip():
        return Card(line.strip(), "Idea")
    return Card(synopsis.strip(), "Idea", title=title.strip(' "“”'))


def add_to_book(story: Story, level: Level, lines: list[str]) -> None:
    """Adds an empty entry for each line of a plan, as one step."""
    rearranging.add_cards(story, level.role, [card_of(line) for line in lines], level.within)


def _lore_for(story: Story, level: Level) -> tuple[LoreEntry, ...]:
    """Gives the lore as it stands where a plan ends. What is still secret there says so."""
    end = level.within.end if level.within else story.length
    own = (
        replace(entry, text=prompts.SECRET.format(text=entry.text))
        if entry.secret and entry.text
        else entry
        for entry in lore_with_secrets(story, end, withheld(story)).values()
    )
    return with_earlier_lore(story, own)
