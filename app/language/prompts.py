"""Every word that Taleloom itself says to a model, and the words that an answer must not have.

A template is filled once, by `str.format`, so braces in the writer's text stay as they are.

A model with a chat template reads a request as a message. One without reads the same message, and
then goes on after the request's `_HEADING`.

The wording around the author's note is not here, since each story sets it in `Notes.note_template`.
"""

# System messages
# ---------------

# For writing to a beat, bridging and revising. Without a system message, a template may give the
# model a name, which it then takes for the heroine's.
NOVELIST = "You are a skilled novelist."
# For summaries, proposals, questions and lore. There, a small model that is called a novelist
# makes a novelist of the heroine.
NOTE_TAKER = "Be brief and exact."


# Going on with the story
# -----------------------

# The first message in chat framing. The story is read as the model's own reply to it.
CONTINUE = "Write the next part of a novel. Give only the story itself, with no title or comment."
# In plain framing, before a story that is too short to show that it is fiction.
FICTION = "An excerpt from a prize-winning novel.\n\nChapter 1\n\n"
# The same, before a story that opens with a heading of its own.
FICTION_BEFORE_HEADING = "An excerpt from a prize-winning novel.\n\n"

# Before the story, if its notes have a premise or a style.
PREMISE = "[A novel. {premise}]"
STYLE = "[Style: {style}]"
# Before the story, for each chapter or scene that is too far back to be read.
EARLIER_SYNOPSIS = "[Before: {synopsis}]\n"
# Near the end of the story, if the scene's card names a point of view.
POINT_OF_VIEW = "[Point of view: {name}]"
# In a draft, around each lore entry, so that a large model does not take it for the story.
LORE_NOTE = "[Note: {text}]"
# Near the end of the story, for each passage that is recalled.
RECALLED_PASSAGE = "[Earlier: {passage}]\n"


# Beats and bridges
# -----------------

# In chat framing, these open the writer's message, by how much the text shows of its narration.
GO_ON = "Go on with the novel, in the same voice."
GO_ON_IN_PERSON = "Go on with the novel, in the same voice, in the {person} person."
GO_ON_IN_TENSE = "Go on with the novel, in the same voice, in the {tense} tense."
GO_ON_IN_PERSON_AND_TENSE = (
    "Go on with the novel, in the same voice, in the {person} person and the {tense} tense."
)
# The message for a bridge.
CHAT_BRIDGE = (
    "A later passage reads:\n\n{following}\n\n"
    "{go_on} Write what comes just before that passage, and lead up to it. "
    "Stop before anything in it happens."
)
# The message for a beat, by the story's tense. After a bridge's message, `go_on` is empty.
CHAT_BEAT = "{go_on} Tell how this happened next: {beat}"
CHAT_BEAT_IN_PRESENT = "{go_on} Tell how this happens next: {beat}"

# A beat of a draft is read after its scene's plan, which has a line for each of these.
SCENE = "The scene: {synopsis}"
SCENE_NARRATOR = "{name} is the narrator, so write “I” wherever the plan speaks of {name}."
SCENE_POINT_OF_VIEW = "It is seen through the eyes of {name}."
BEATS_OF_SCENE = "Its events, in order:"
BEAT_DONE = "{number}. {beat} (written)"
BEAT_NOT_DONE = "{number}. {beat}"
# Before the plan, when one beat is written again in the middle of its scene.
AFTER_THE_BEAT = "The text after your passage is written already, and reads:\n\n{following}\n\n"
# In chat framing, the request follows, for a new beat or for one that an earlier passage has begun.
SCENE_BEAT = (
    "{go_on} Write only event {number}, in about {words} words, with what is said and done. "
    "{ending}\n\nEvent {number}: {beat}"
)
SCENE_BEAT_BEGUN = (
    "{go_on} Event {number} is under way. Write about {words} more words of it, with what is said "
    "and done, and repeat nothing. {ending}\n\nEvent {number}: {beat}"
)
# Its `ending`: for a beat that others follow, for the last, and for one that takes more passages.
BEAT_STOPS = "Stop as soon as it has happened, for the scene goes on."
BEAT_ENDS_SCENE = "The scene ends with it: close on a deed or a spoken line, with no moral."
BEAT_RUNS_ON = "Take your time and do not finish it, for more will follow."

# In plain framing, these head the paragraph: for a bridge, for one that has a beat, for a beat,
# and for a beat of a draft.
PLAIN_BRIDGE = "A later passage reads: {following}\n\nWhat leads up to it:\n\n"
PLAIN_BRIDGE_BEFORE_BEAT = "A later passage reads: {following}\n\n"
PLAIN_BEAT = "Summary of the next passage: {beat}\n\nThe passage in full:\n\n"
PLAIN_SCENE_BEAT = "Event {number}: {beat}\n\nThat event in full, in about {words} words:\n\n"

# Guidance reads the story again, with the first of these that fits in the place of the beat.
EMPTY_BEATS = ("I look about, and something happens.", "Something happens.")
# A passage for a beat or a bridge may not begin with these.
PASSAGE_PREAMBLES = (
    "Sure", "Certainly", "Of course!", "Here is the", "Here's", "Here’s", "Title", "Chapter",
    "CHAPTER", "#", "**", "(", "Note:", "In this scene", "In this chapter", "Summary", "Event ",
    "```", "---", "* * *",
)  # fmt: skip
# It ends where a line begins with one of these.
PASSAGE_AFTERWORDS = (
    "Chapter ", "CHAPTER ", "#", "**", "* * *", "---", "The End", "THE END", "(Note", "Note:",
    "The moral", "To be continued", "Summary of", "A later passage", "What leads up",
    "Event ", "The scene:", "```",
)  # fmt: skip


# Common to the requests below
# ----------------------------

# For a model without a chat template, around any message.
PLAIN_REQUEST = "{message}\n\n{heading}\n"
# Each of the `sections` of a revision or a proposal. One without text is left out.
SECTION = "{title}:\n{text}\n\n"


# Revising, and summarising into memory
# -------------------------------------

# The message, with one of the instructions below. Where a reply can be begun for the model, it
# begins with that instruction's heading.
REVISION = "{instruction} Reply with nothing else.\n\n{text}"
REVISION_REPLY = "{heading}\n\n"
# The whole prompt for a model without a chat template, and where its answer must stop.
PLAIN_REVISION = "Passage:\n{text}\n\n{heading}\n"
PLAIN_REVISION_STOPS = ("\nPassage:", "\nThe same passage")

# For Rewrite.
REWRITE = (
    "Rewrite this passage of a novel in different words. Keep its meaning, tense and point of view."
)
REWRITE_HEADING = "The same passage, in different words:"
# For Expand.
EXPAND = (
    "Rewrite this passage of a novel at twice the length, adding vivid detail. "
    "Keep its events, tense and point of view."
)
EXPAND_HEADING = "The same passage at greater length, with more detail:"
# For Shorten.
SHORTEN = "Rewrite this passage of a novel at half the length. Keep its tense and point of view."
SHORTEN_HEADING = "The same passage, much shorter:"
# For Summarise, whose answer goes into memory.
SUMMARISE = "Summarise what happens in this passage of a novel in two short sentences."
SUMMARISE_HEADING = "What happens in this passage, in two sentences:"
# For an instruction of the writer's own, which needs a chat template.
CUSTOM = "Revise this passage of a novel, and change only what the instruction needs: {instruction}"
CUSTOM_HEADING = "The revised passage:"
# The instructions that are offered until the writer changes the list.
USUAL_INSTRUCTIONS = (
    "Correct the spelling and the punctuation",
    "Put it into the present tense",
    "Use plainer words and shorter sentences",
    "Add what can be heard and smelled",
)

# Where there is room, this exchange comes before the message, with sections of these titles.
REFERENCE = "{sections}That is for reference. I will give you the passage next."
REFERENCE_REPLY = "I am ready."
TITLE_OF_BACKGROUND = "Background"
TITLE_OF_STYLE = "The style of the book"
TITLE_OF_TEXT_BEFORE = "The text before the passage"
TITLE_OF_TEXT_AFTER = "[The passage goes here.]\n\nThe text after the passage"

# A revision may not begin with one of these, unless the writer's text does.
REVISION_PREAMBLES = (
    "Sure", "Certainly", "Here is", "Here's", "Here’s", "Revised", "**", "#", '"', "“", "1.", "- ",
)  # fmt: skip
# It ends where a paragraph begins with one of these, unless the writer's text has such a one.
REVISION_AFTERWORDS = (
    "This is the", "This revis", "This passage", "The revised", "The passage", "Note:", "(Note",
)  # fmt: skip


# Proposals
# ---------

# The first section of every proposal: the premise, memory, and lore that the rest mentions.
SECRET = "A secret, which the reader must not learn too soon: {text}"  # lore, in a plan
TITLE_OF_SERIES = "The earlier books of the series, which are over"
TITLE_OF_NOVEL = "The novel"
# No item of a proposal may have these, which begin a title that says nothing.
PROPOSAL_BANS = ('"Scene', '"Chapter', '"Part', '"Introduction', '"Title')

# For the parts, the chapters or the scenes of some stretch: `what` is one of the next three.
PLAN = (
    "{sections}{task} Write a numbered list. Give each a short title in quotes, a colon, and {what}"
)
PLAN_OF_PART = "two sentences that say how things stand at its start and at its end."
PLAN_OF_CHAPTER = "one or two sentences that say who does what, and what changes."
PLAN_OF_SCENE = "one sentence that says who does what, and where."
PLAN_HEADING = "The plan:"
# Its `task`, where `items` is the word for those that are planned, and `whole` for what they fill.
PLAN_BOOK = (
    "Plan this whole novel of {words:,} words in {count} {items}. Each takes the story one step "
    "further, and only the last resolves it."
)
PLAN_REST = (
    "Plan the rest of this novel in {count} more {items}. Each takes the story one step further, "
    "and only the last resolves it."
)
PLAN_WITHIN = (
    "Break that {whole} into {count} {items}. They tell only what that {whole} tells, in smaller "
    "steps, and the last ends where it ends."
)
FIRST_SCENES = (
    "This novel will have about {total} scenes. Plan only the first {count}, which take place "
    "close together. They set the story going, and nothing is found out or resolved yet."
)
NEXT_SCENES = (
    "This novel will have about {total} scenes. Plan only the next {count}, from scene {first} on. "
    "Each is one small step on from the one before."
)
PLURALS = {"part": "parts", "chapter": "chapters", "scene": "scenes"}
TITLE_OF_WHOLE = "The {whole} to plan"
TITLE_OF_EARLIER = "What has happened before it"
TITLE_OF_LATER = "What happens only after it, and must be left out"
TITLE_OF_PLANNED = "What it has so far, to go on from"
TITLE_OF_SYNOPSES = "The story so far"
TITLE_OF_TEXT_SO_FAR = "The text so far"  # where there are no synopses

# For the beats of a scene, from its card.
BEATS = (
    "{sections}Break that scene into {count} small events, in order, as a numbered list. "
    "Each is one short sentence that says who does what. End where the scene ends."
)
BEATS_HEADING = "The events:"
TITLE_OF_TEXT_BEFORE_SCENE = "The text before the scene"
TITLE_OF_POINT_OF_VIEW = "The point of view"
TITLE_OF_SCENE = "The scene"

# For what could happen next.
WHAT_NEXT = (
    "{sections}Suggest {count} different things that could happen right after this, as a numbered "
    "list. Make each a surprising event of at most twenty words, and name who does it."
)
WHAT_NEXT_HEADING = "What could happen:"
TITLE_OF_PLAN = "The plan for this scene"
TITLE_OF_TEXT = "The text"


# Questions about the book
# ------------------------

# For the writer's question, with each of the passages that a search for it has found.
QUESTION = (
    "Passages of a novel:\n\n{passages}Question: {question}\n"
    "Answer from those passages alone, in one or two sentences. "
    "If they do not hold the answer, say so."
)
QUESTION_PASSAGE = "{passage}\n\n"
# For a model that has the time and the room for more.
FULL_QUESTION = (
    "A novelist asks about their book: {question}\n\n{sections}"
    "These passages were found by a search. They are in the book's order, with gaps between them, "
    "and the search may have missed others.\n\n{passages}Question: {question}\n"
    "Answer from what is given here alone, as fully as the question needs, and say from where in "
    "the book. Say what the passages leave open."
)
FULL_QUESTION_PASSAGE = "[From {chapter}]\n{passage}\n\n"
TITLE_OF_NOTES = "The writer's notes"
OPENING = "the opening"  # as a chapter's name
QUESTION_HEADING = "Answer:"
# The answer may not begin with these.
ANSWER_PREAMBLES = ("Based on", "According to", "Sure")


# Synopses
# --------

# For a card's synopsis, from its text or from the synopses of what is in it.
SYNOPSIS = (
    "{text}\n\nSay in {length} plain sentences what happens in that part of the novel, and to whom."
)
SYNOPSIS_LENGTH = "one or two"
FULL_SYNOPSIS_LENGTH = "two to four"  # for a model that has the time for more
SYNOPSIS_HEADING = "What happens, in two sentences:"
# A synopsis tells what happens, and may not speak of the text.
SYNOPSIS_BANS = ("the passage", "this passage", "the novel", "this part", "that part", "the text")


# Lore
# ----

# For the text of a lore entry, from the passages that mention its subject.
LORE = (
    "Extracts:\n\n{extracts}\n\n"
    "Using only what those extracts state, say in two plain sentences who or what {subject} is. "
    "Add nothing of your own."
)
LORE_HEADING = "About {subject}:"
# The subject, if it has other names, and if it has none at all.
LORE_SUBJECT_WITH_ALIASES = "{subject} (also called {aliases})"
LORE_SUBJECT_WITHOUT_NAME = "the main person or thing there"
# The answer begins with the subject's name, and may have this before it.
LORE_ARTICLE = "The "
# Lore speaks from within the book, and may not have these.
LORE_BANS = (
    "fictional", "a character", "main character", "the novel", "the story", "the book", "the text",
    "protagonist", "depicted", "portrayed", "described as", "mentioned", "extracts",
)  # fmt: skip


# Pictures
# --------

# After a picture, for a paragraph of the story and for a lore entry.
PICTURE_AS_PROSE = "Describe this scene in one vivid paragraph, as a novelist would."
PICTURE_AS_LORE = "Describe what this shows and what it looks like, in a few plain sentences."
# In place of either, for a model without a chat template.
PLAIN_PICTURE = "\nWhat the picture shows, in detail:\n"


# Conversations of other programs
# -------------------------------

# For a client's messages, if the model has no chat template, and where the reply must stop.
TRANSCRIPT = "{lines}Assistant:"
TRANSCRIPT_LINE = "{speaker}: {text}\n"
TRANSCRIPT_STOPS = ("\nUser:", "\nSystem:", "\nAssistant:")

# Other words
# -----------

# Any model goes on from this with the word once more, or with another of its meaning.
REWORDING = '{sentence}\nOr, with a synonym for "{word}": {beginning}'


# Pitches
# -------

PITCH = "{sections}{task} Use only what is given here. Write plain paragraphs, with no heading."
PITCH_TASKS = {
    "synopsis": (
        "Write a synopsis of this novel for a literary agent, in about {words} words and in the "
        "present tense. Tell the whole story in order, with its ending: who wants what, what "
        "stands in the way, and what each turn leads to. Do not praise the book."
    ),
    "blurb": (
        "Write the blurb for the back of this novel, in about {words} words and in the present "
        "tense. Bring in the main character by name, the setting, and the trouble that starts the "
        "story. End on what is at stake. Do not praise the book, and do not say how it ends."
    ),
    "query": (
        "Write the pitch of a query letter for this novel, in about {words} words and in the "
        "present tense. Say who the main character is, what they want, what stands in the way, and "
        "what is at stake. Write no greeting, no praise, and nothing about the author."
    ),
}
PITCH_HEADING = "The text:"
PITCH_BANS = ("**", "Title:", "Synopsis:", "Blurb:", "Dear ")
TITLE_OF_WHOLE_STORY = "The story, in order"
TITLE_OF_BEGINNING = "How the story begins"


# Conversation
# ------------

TALK = (
    "You talk with a novelist about their book.\n\n{sections}The novelist says: {message}\n\n"
    "Reply to that, plainly and without praise. After whatever you say that the book tells, put "
    "the number of its passage in square brackets. Say so if it is not given here, and say so when "
    "an idea is your own."
)
TALK_AS = (
    "You are {speaker}, a character of a novel. You know nothing of what is still to come.\n\n"
    "{sections}Someone says to you: {message}\n\n"
    "Reply as {speaker} would at this moment, in the first person, with only your spoken words."
)
TALK_HEADING = "Reply:"
TALK_PASSAGE = "[{number}] From {chapter}:\n{passage}\n\n"
TALK_EXCHANGE = "They said: {message}\nYou said: {answer}"
TITLE_OF_PASSAGES = "Passages that a search found"
TITLE_OF_CURSOR = "The scene at hand"
TITLE_OF_SELECTION = "The words that are selected"
TITLE_OF_TALK = "The conversation so far"


# Clashes
# -------

FACT = "{passage}\n\nQuestion: {question} Answer with one of these: {choices}."
FACT_QUESTIONS = {
    "eyes": "In this passage, whose eyes are {word}?",
    "hair": "In this passage, whose hair is {word}?",
    "age": "In this passage, who is {word} years old?",
    "count": "In this passage, of whom is “{word}” said: who has these relatives, or lacks them?",
    "relative": "In this passage, whose {word} is {name}?",
    "dead": "In this passage, who is dead?",
}
SOMEONE_ELSE = "Someone else"
