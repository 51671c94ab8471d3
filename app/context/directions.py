"""Words what the writer asks of the next passage: a beat, its scene's plan, or a bridge."""

from taleloom.app.context.excerpt import Excerpt
from taleloom.app.context.parts import Part
from taleloom.app.context.scene_plan import ScenePlan
from taleloom.app.language import prompts
from taleloom.app.language.english.narration import person_of, tense_of


def directions(excerpt: Excerpt, in_chat: bool) -> list[Part]:
    """Gives the bridge, the plan and the beat: as a message in a chat, or to head the passage."""
    parts = []
    if excerpt.following:
        text = _bridge_text(excerpt, in_chat)
        parts.append(Part("following", text, "The text that the passage is to lead into."))
    if excerpt.plan and (text := _plan_text(excerpt, excerpt.plan)):
        parts.append(Part("plan", text, "From the scene's card."))
    if excerpt.beat:
        parts.append(Part("beat", _beat_text(excerpt, in_chat), "What is to happen next."))
    return parts


def _bridge_text(excerpt: Excerpt, in_chat: bool) -> str:
    """Words the request to lead into the text that follows."""
    if excerpt.plan and in_chat:
        return prompts.AFTER_THE_BEAT.format(following=excerpt.following)
    if in_chat:
        return prompts.CHAT_BRIDGE.format(following=excerpt.following, go_on=_go_on(excerpt))
    template = prompts.PLAIN_BRIDGE_BEFORE_BEAT if excerpt.beat else prompts.PLAIN_BRIDGE
    return template.format(following=excerpt.following)


def _plan_text(excerpt: Excerpt, plan: ScenePlan) -> str:
    """Sets out the scene's synopsis, its point of view and its beats."""
    lines = [prompts.SCENE.format(synopsis=plan.synopsis)] if plan.synopsis else []
    if excerpt.point_of_view:
        is_narrator = person_of(excerpt.text) == "first"
        template = prompts.SCENE_NARRATOR if is_narrator else prompts.SCENE_POINT_OF_VIEW
        lines.append(template.format(name=excerpt.point_of_view))
    if plan.done or plan.to_come:
        lines.append(prompts.BEATS_OF_SCENE)
        beats = [*plan.done, excerpt.beat, *plan.to_come]
        for number, beat in enumerate(beats, plan.share.number - len(plan.done)):
            template = prompts.BEAT_DONE if number < plan.share.number else prompts.BEAT_NOT_DONE
            lines.append(template.format(number=number, beat=beat))
    return "".join(f"{line}\n" for line in lines) + "\n" if lines else ""


def _beat_text(excerpt: Excerpt, in_chat: bool) -> str:
    """Words the request to tell the beat."""
    if excerpt.plan:
        return _scene_beat_text(excerpt, excerpt.plan, in_chat)
    if not in_chat:
        return prompts.PLAIN_BEAT.format(beat=excerpt.beat)
    is_present = tense_of(excerpt.text) == "present"
    template = prompts.CHAT_BEAT_IN_PRESENT if is_present else prompts.CHAT_BEAT
    go_on = "" if excerpt.following else _go_on(excerpt)
    return template.format(go_on=go_on, beat=excerpt.beat)


def _scene_beat_text(excerpt: Excerpt, plan: ScenePlan, in_chat: bool) -> str:
    """Words the request for one beat of a scene: how long it is, and where it is to stop."""
    share = plan.share
    if share.runs_on:
        ending = prompts.BEAT_RUNS_ON
    else:
        ending = prompts.BEAT_STOPS if plan.to_come else prompts.BEAT_ENDS_SCENE
    template = prompts.SCENE_BEAT_BEGUN if share.is_begun else prompts.SCENE_BEAT
    if not in_chat:
        template = prompts.PLAIN_SCENE_BEAT
    return template.format(
        go_on=_go_on(excerpt),
        number=share.number,
        words=share.words,
        ending=ending,
        beat=excerpt.beat,
    )


def _go_on(excerpt: Excerpt) -> str:
    """Words the request to keep the story's voice, with its person and tense if those show."""
    person = person_of(excerpt.text)
    tense = tense_of(excerpt.text)
    if person and tense:
        return prompts.GO_ON_IN_PERSON_AND_TENSE.format(person=person, tense=tense)
    if person:
        return prompts.GO_ON_IN_PERSON.format(person=person)
    return prompts.GO_ON_IN_TENSE.format(tense=tense) if tense else prompts.GO_ON
