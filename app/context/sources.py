"""What a context may hold besides the story, each as the model reads it."""

from taleloom.app.context.excerpt import Excerpt
from taleloom.app.context.lore import fired
from taleloom.app.context.parts import Part
from taleloom.app.language import prompts
from taleloom.app.story.outline.lines import HEADING
from taleloom.app.text.prose import joins

SHORT_STORY = 400  # characters


def fiction(excerpt: Excerpt) -> list[Part]:
    """Gives the line that says that a very short story is fiction.

    After a line or two, a small model takes the text for a web page or an exercise.
    """
    is_short = not excerpt.offset and len(excerpt.text) <= SHORT_STORY
    if not is_short or excerpt.notes.mode != "story" or excerpt.pictures:
        return []
    is_headed = bool(HEADING.match(excerpt.text.lstrip().partition("\n")[0]))
    text = prompts.FICTION_BEFORE_HEADING if is_headed else prompts.FICTION
    return [Part("framing", text, "Says that this is fiction, while the story is too short to.")]


def about_the_book(excerpt: Excerpt) -> list[Part]:
    """Gives the premise and the style, if the notes have them."""
    parts = []
    if premise := excerpt.notes.premise.strip():
        text = prompts.PREMISE.format(premise=premise)
        parts.append(Part("premise", text, "The premise is always read."))
    if style := excerpt.notes.style.strip():
        parts.append(Part("style", prompts.STYLE.format(style=style), "The style is always read."))
    return parts


def memory(excerpt: Excerpt) -> list[Part]:
    """Gives the story's memory, unless it is blank."""
    text = excerpt.notes.memory
    return [Part("memory", text, "Memory is always read.")] if text.strip() else []


def near_the_end(excerpt: Excerpt) -> list[Part]:
    """Gives the point of view and the author's note, which are read near the end of the story."""
    notes = excerpt.notes
    parts = []
    if (name := excerpt.point_of_view.strip()) and not excerpt.plan:  # which names it itself
        text = prompts.POINT_OF_VIEW.format(name=name)
        parts.append(Part("point_of_view", text, "From the scene's card."))
    if notes.authors_note.strip():
        template = notes.note_template if "<|>" in notes.note_template else "<|>"
        text = template.replace("<|>", notes.authors_note.strip())
        parts.append(Part("authors_note", text, "The author's note is read near the end."))
    return parts


def lore(excerpt: Excerpt) -> list[tuple[Part, bool]]:
    """Gives the lore that the excerpt fires, by falling priority, and whether each is constant."""
    text = excerpt.text
    start = excerpt.reach(excerpt.notes.scan_depth)
    while start and joins(text[start - 1], text[start]):
        start -= 1
    story = text[start:] if excerpt.scan_story else ""
    texts = [excerpt.also_scanned, excerpt.beat, excerpt.following]
    if excerpt.plan:  # whoever is in the scene is known from its first beat on
        texts += [excerpt.point_of_view, *excerpt.plan.texts]
    others = "\n".join(filter(None, texts))
    template = prompts.LORE_NOTE if excerpt.plan else "{text}"
    parts = []
    for entry, reason in fired(excerpt.lore, f"{story}\n{others}"):
        part = Part("lore", template.format(text=entry.text), f"{entry.title}: {reason}.")
        parts.append((part, entry.constant))
    return parts
