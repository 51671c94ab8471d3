"""Small files in each foreign format, written from the formats' descriptions."""

import base64
import io
import json
import zipfile

from PIL import Image, PngImagePlugin

# Packed by the msgpackr library itself: two paragraphs in order, and two that only history gives.
DOCUMENT = (
    "1BQA1HJAk9ZiAAAAQ8EIwQXBB4LLQxxr9SY0AADUckGSwQTBBAHB6ctDDGv1JjQACEEBwQ6Sy0MMa/UmNAAIy0Mca/Um"
    "NAAA1HJCkLxab8OrIGxpdCB0aGUg8J+VryDigJQgdHdpY2Uu2SpzZWN0aW9uc29yZGVyaGlzdG9yeXR5cGV0ZXh0VGhl"
    "IGJlbGwgcmFuZy4="
)
DOCUMENT_IN_HISTORY = (
    "1BQA1HJAk9ZiAAAAwsEIwQXBB4CQ1HJBksEHwQUDgwHUckKRwQeCy0Mca/UmNAAA1HJDksEEwQcA1HJEksEEwQQBwfLL"
    "QyVQ99ynAADUckWTwQTBB8EFAEQBwQXLQxxr9SY0AAAC1HJGksEGwQcBgctDHGv1JjQAANRyR5HBBAIDRgGDy0MMa/Um"
    "NAAIRQBEAcEOAMtDJVD33KcAAEcCy0Mca/UmNAAA1HJIksEEwQQB1HJJkcEFkdRySpPBBMEGwQYHo2xpdKNoaWSxWm/D"
    "qyDwn5WvIGxpdCBpdC7Zi3NlY3Rpb25zb3JkZXJoaXN0b3J5Y3VycmVudG5vZGVzY2hhbmdlc3R5cGVzZWN0aW9udHlw"
    "ZXRleHR0eXBlc2VjdGlvbmFmdGVyR29uZS5wYXJlbnRjaGFuZ2VzdHlwZVRoZSBiZWxsIHJhbmcudHlwZWRpZmZwYXJ0"
    "c2Zyb21kZWxldGVpbnNlcnQ="
)
PROMPT, REPLY, LAST = "“Café,” said Zoë.\nThe bell rang.", " Mira woke.", " She ran — fast."
MEMORY, NOTE, LORE = "Tavish cannot swim.", "Keep it eerie.", "Mira keeps the café’s light."
KEYS = ["Mira", "the keeper"]
PICKLE = "base64:gAROLg=="


def png(colour="teal", size=(24, 16), **chunks):
    notes = PngImagePlugin.PngInfo()
    for keyword, value in chunks.items():
        notes.add_text(keyword, base64.b64encode(json.dumps(value).encode()).decode())
    Image.new("RGB", size, colour).save(file := io.BytesIO(), "png", pnginfo=notes)
    return file.getvalue()


def packed(value):
    """Plain MessagePack, for small values."""
    if isinstance(value, dict):
        return bytes([0x80 + len(value)]) + b"".join(map(packed, sum(value.items(), ())))
    if isinstance(value, list):
        return bytes([0x90 + len(value)]) + b"".join(map(packed, value))
    return bytes([0xA0 + len(value), *value.encode()] if isinstance(value, str) else [value])


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, value in members.items():
            data = value if isinstance(value, bytes | str) else json.dumps(value)
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)
    return file.getvalue()


ROW = {"key": "Mira, the keeper,", "keysecondary": "", "content": LORE, "comment": "Mira"}
CLASSIC = {
    "gamestarted": True,
    "prompt": PROMPT,
    "memory": MEMORY,
    "authorsnote": NOTE,
    "anotetemplate": "",
    "actions": [REPLY, "", LAST],
    "actions_metadata": {
        "2": {"Selected Text": LAST, "Alternative Text": [{"Text": " She hid.", "Pinned": True}]},
        "3": {
            "Selected Text": "",
            "Alternative Text": [{"Text": " Dawn.", "Previous Selection": True}],
        },
        "4": {
            "Selected Text": "",
            "Alternative Text": [{"Text": " Noon.", "Previous Selection": True}],
        },
    },
    "worldinfo": [
        ROW | {"folder": -7, "selective": False, "constant": False, "init": True},
        {"key": "", "content": "", "init": False},
    ],
    "wifolders_d": {"-7": {"name": "People", "collapsed": False}},
    "wifolders_l": [-7],
}
UNITED_LORE = {
    "folders": {"root": [], "People": [0]},
    "entries": {
        "0": {
            "uid": 0,
            "title": "Mira",
            "key": KEYS,
            "keysecondary": [],
            "folder": "People",
            "constant": False,
            "content": "",
            "manual_text": LORE,
            "type": "wi",
            "comment": "Private.",
        }
    },
}
UNITED = {
    "file_version": 2,
    "story_name": "Tide",
    "story_id": -(2**127),
    "prompt": PROMPT,
    "memory": MEMORY,
    "authornote": NOTE,
    "andepth": 2,
    "storymode": 1,
    "notes": "End at sea.",
    "biases": {"storm": [2.5, 3]},
    "stop_sequence": ["THE END"],
    "privacy_password": "hunter2",
    "lua_edited": PICKLE,
    "odd": PICKLE,
    "actions": {
        "action_count": 10,
        "actions": {
            "10": {"Selected Text": LAST, "Options": [{"text": " She hid.", "Pinned": True}]},
            "2": {"Selected Text": REPLY, "Origin": "user"},
            "3": {"Selected Text": ""},
        },
    },
    "worldinfo_v2": UNITED_LORE,
    "worldinfo": [ROW],
}
LITE = {
    "prompt": PROMPT,
    "actions": [REPLY, LAST],
    "memory": MEMORY,
    "authorsnote": NOTE,
    "anotestr": 160,
    "altbranches": [[PROMPT, REPLY, " She hid."]],
    "worldinfo": [ROW | {"selective": True, "wigroup": "People", "probability": 100}],
    "savedsettings": {
        "opmode": 3,
        "chatname": "Odile",
        "chatopponent": "Mira||$||Tavish",
        "max_length": 120,
        "temperature": 0.7,
        "tfs_s": 0.9,
        "sampler_order": [6, 0, 1, 3, 4, 2, 5],
        "extrastopseq": "\\nOdile||$||END",
        "tokenbans": "shiver",
        "case_sensitive_wi": True,
        "my_api_key": "hunter2",
        "saved_oai_key": "hunter2",
    },
}
SHARED = {"ga": [PROMPT, REPLY, LAST], "cm": MEMORY, "ca": NOTE, "cwi": [ROW], "ess": "END"}
WORLD_INFO = {
    "entries": {
        "0": {
            "uid": 0,
            "key": KEYS,
            "keysecondary": [],
            "comment": "Mira",
            "content": LORE,
            "selective": True,
            "order": 130,
            "position": 4,
            "disable": False,
            "caseSensitive": None,
        }
    }
}
BOOK = {"name": "Tide", "entries": [{"keys": KEYS, "content": LORE, "insertion_order": 100}]}
CARD_1 = {
    "name": "Mira",
    "description": "{{Char}} minds {{user}}'s boat.",
    "personality": "",
    "scenario": "A storm.",
    "first_mes": "“Café?” <BOT> asks.",
    "mes_example": "<START>\nHello.",
}
CARD_2 = {
    "spec": "chara_card_v2",
    "name": "Stale",
    "data": CARD_1
    | {
        "alternate_greetings": ["She waves."],
        "character_book": BOOK,
        "extensions": {"depth_prompt": {"prompt": NOTE, "depth": 2}},
    },
}
CARD_3 = {
    "spec": "chara_card_v3",
    "data": CARD_2["data"]
    | {
        "name": "Mira Vane",
        "nickname": "Mira",
        "character_book": {"entries": [{"keys": KEYS, "content": f"@@depth 4\n{LORE}"}]},
    },
}
OLD_CARD = {
    "char_name": "Mira",
    "char_persona": CARD_1["description"],
    "world_scenario": "A storm.",
    "char_greeting": CARD_1["first_mes"],
}
LOREBOOK = {
    "lorebookVersion": 4,
    "categories": [{"id": "a", "name": "People", "enabled": True}],
    "entries": [
        {
            "text": LORE,
            "displayName": "Mira",
            "keys": KEYS,
            "category": "a",
            "enabled": True,
            "contextConfig": {"budgetPriority": 410},
        }
    ],
}
CONTEXT = {"context": [{"text": MEMORY}, {"text": NOTE}], "lorebook": LOREBOOK}
FRAGMENTS = [("", "root"), (PROMPT, "prompt"), (REPLY, "ai"), (LAST, "user")]
NOVELAI = {
    "storyContainerVersion": 1,
    "metadata": {"title": "Tide"},
    "content": CONTEXT
    | {
        "story": {"fragments": [{"data": data, "origin": origin} for data, origin in FRAGMENTS]},
    },
}
SCENARIO = CONTEXT | {
    "scenarioVersion": 3,
    "title": "Tide",
    "prompt": "%{\n1#who[Zoë]:Her name\n}\n“Café,” said ${who}.\nThe ${it[bell]:A thing} rang.",
}
OLD_CARDS = [{"keys": "Mira,the keeper", "entry": LORE, "hidden": False}]
ADVENTURE = {
    "title": "Tide",
    "memory": MEMORY,
    "authorsNote": NOTE,
    "worldInfo": OLD_CARDS,
    "actions": [{"text": text} for text in [PROMPT, REPLY, LAST]],
}
PRESET = {"temp": 0.72, "top_k": 40, "tfs": 0.8, "sampler_order": [5, 0, 2, 3, 1, 4]}

JSON_FILES = {
    "classic": CLASSIC,
    "united": UNITED,
    "lite": LITE,
    "lite-share": SHARED,
    "novelai-story": NOVELAI,
    "adventure": [ADVENTURE],
    "scenario": SCENARIO,
    "shared-scenario": {
        "promptContent": PROMPT,
        "memory": MEMORY,
        "authorsNote": NOTE,
        "worldInfos": OLD_CARDS,
    },
    "novelai-document": NOVELAI | {"content": CONTEXT | {"document": DOCUMENT}},
    "classic-lore": [ROW],
    "united-lore": UNITED_LORE,
    "world-info": WORLD_INFO,
    "book": BOOK,
    "book-3": {"spec": "lorebook_v3", "data": BOOK},
    "lorebook": LOREBOOK,
    "old-cards": OLD_CARDS,
    "story-cards": [{"keys": "Mira, the keeper", "value": LORE, "title": "Mira", "type": "People"}],
    "card-1": CARD_1,
    "card-2": CARD_2,
    "card-3": CARD_3,
    "old-card": OLD_CARD,
    "preset": PRESET,
    "presets": [PRESET | {"preset": "Balanced"}, PRESET | {"preset": "Wild", "temp": 2}],
}


def word():
    from docx import Document

    document = Document()
    document.add_heading("Tide", 0)
    document.add_heading("The Bell", 1)
    paragraph = document.add_paragraph("“Café,” said ")
    paragraph.add_run("Zo").italic = paragraph.add_run("ë").italic = True
    paragraph.add_run(".")
    document.add_picture(io.BytesIO(png()))
    document.add_heading("Chapter 2", 1)
    document.add_table(1, 1).cell(0, 0).text = "In a table."
    document.save(file := io.BytesIO())
    return file.getvalue()


def all_files():
    return {name: json.dumps(value).encode() for name, value in JSON_FILES.items()} | {
        "kaistory": zipped({"story.json": UNITED}),
        "charx": zipped({"card.json": CARD_3, "assets/icon.png": png()}),
        "card-png": png(chara=CARD_2),
        "lorebook-png": png(naidata=LOREBOOK),
        "bare-document": DOCUMENT_IN_HISTORY.encode(),
        "word": word(),
        "markdown": f"---\ntitle: Tide\n---\n# One\n\n{PROMPT}".encode(),
    }
