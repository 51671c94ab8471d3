"""Drafts the same scenes with this checkout and with an earlier commit, by the command line.

It counts what can be counted. For the rest it writes the drafts out in pairs, in random order, for
a reader who does not see the key. Drafts are kept, so a run that was cut short goes on.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bench import models
from bench.scene_counts import SlopLists, counts_of
from bench.workshop import CACHE, ROOT, once, run

MODEL = "HuggingFaceTB/SmolLM3-3B"
EARLIER = "8d34ef8"
WORDS = 400
ENTRY = "1.3"  # after the opening and the lead
SIDES = ["earlier", "now"]


@dataclass(frozen=True)
class Case:
    """One scene to draft, with the voice of its book."""

    name: str
    voice: dict[str, Any]
    scene: dict[str, Any]


@dataclass(frozen=True)
class Draft:
    """What one side wrote for a case."""

    passages: list[str]
    seconds: float  # of the processor

    @property
    def text(self) -> str:
        """The whole scene."""
        return "".join(self.passages).strip()


def cases(tuning: bool) -> Iterator[Case]:
    """Yields the cases that are for tuning, or else those that are set aside."""
    voices = tomllib.loads(Path(__file__).with_name("scenes.toml").read_text("utf-8"))["voices"]
    for voice in voices:
        if voice.get("tuning", False) == tuning:
            for number, scene in enumerate(voice["scenes"], 1):
                yield Case(f"{voice['name']}-{number}", voice, scene)


def installed(commit: str) -> Path:
    """Gives a folder that holds Taleloom as it was at a commit."""

    def make(folder: Path) -> None:
        pip = (sys.executable, "-m", "pip", "install", "--quiet", "--no-deps")
        run(*pip, "--target", folder, f"git+{ROOT.as_uri()}@{commit}")

    return once(CACHE / "releases" / commit, make)


def taleloom(package: Path, *arguments: str | Path) -> Any:
    """Runs a command of the Taleloom in a folder, with the usual settings, and gives its JSON."""
    home = CACHE / "scene-homes" / package.name
    environment = os.environ | {"PYTHONPATH": str(package), "TALELOOM_HOME": str(home)}
    command = [sys.executable, "-m", "taleloom.ui.cli", *arguments, "--json"]
    return json.loads(subprocess.check_output(command, env=environment))


def make_story(package: Path, case: Case, folder: Path) -> Path:
    """Makes a story that ends in the case's empty scene."""
    story = folder / "book.tale"
    text = folder / "book.txt"
    scenes = [f"Chapter 1\n\n{case.voice['opening']}", case.scene["lead"], ""]
    text.write_text("\n\n* * *\n\n".join(scenes), "utf-8")
    taleloom(package, "import", text, story)
    taleloom(package, "notes", story, "--premise", case.voice["premise"])
    for entry in case.voice["lore"]:
        keys = [flag for key in entry["keys"] for flag in ["--keys", key]]
        taleloom(package, "lore", story, *keys, "--text", entry["text"])
    card = ["--synopsis", case.scene["synopsis"], "--point-of-view", case.voice["point_of_view"]]
    taleloom(package, "outline", story, "--entry", ENTRY, *card)
    return story


def drafted(package: Path, case: Case, flags: list[str]) -> Draft:
    """Has one Taleloom draft a case."""
    beats = [flag for beat in case.scene["beats"] for flag in ["--beat", beat]]
    with tempfile.TemporaryDirectory() as folder:
        story = make_story(package, case, Path(folder))
        before = _child_seconds()
        result = taleloom(package, "draft", story, "--entry", ENTRY, *beats, *flags)
        seconds = _child_seconds() - before
    return Draft([passage["text"] for passage in result["passages"]], seconds)


def _child_seconds() -> float:
    """Gives the processor time that finished commands have taken."""
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def write_pairs(chosen: list[Case], drafts: dict[str, list[Draft]], folder: Path) -> None:
    """Writes each case with its two drafts as A and B, and apart from that, which is which."""
    chance = random.Random(0)
    pages = []
    key = {}
    for number, case in enumerate(chosen):
        first, second = chance.sample(SIDES, 2)
        key[case.name] = {"A": first, "B": second}
        beats = "\n".join(f"{n}. {beat}" for n, beat in enumerate(case.scene["beats"], 1))
        pages.append(
            f"# {case.name}\n\n## The book so far\n\n{case.voice['opening']}\n\n* * *\n\n"
            f"{case.scene['lead']}\n\n## The scene\n\n{case.scene['synopsis']}\n\n{beats}\n\n"
            f"## Draft A\n\n{drafts[first][number].text}\n\n"
            f"## Draft B\n\n{drafts[second][number].text}\n"
        )
    (folder / "pairs.md").write_text("\n".join(pages), "utf-8")
    (folder / "key.json").write_text(json.dumps(key, indent=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="Where the drafts are kept.")
    parser.add_argument("--model", default=MODEL, help="The default is run as Q4_K_M.")
    parser.add_argument("--earlier", default=EARLIER, help="The commit to compare with.")
    parser.add_argument("--sides", nargs="+", choices=SIDES, default=SIDES)
    parser.add_argument("--tuning", action="store_true", help="Use the cases that are for tuning.")
    parser.add_argument("--only", default="", help="Draft only cases whose names end so.")
    parser.add_argument("--slop", type=Path, help="The folder `data` of sam-paech/slop-score.")
    given = parser.parse_args()
    model = models.gguf(MODEL, "Q4_K_M") if given.model == MODEL else given.model
    flags = ["--model", str(model), "--words", str(WORDS), "--seed", "1"]
    flags += ["--threads", "1", "--disk-cache", "0"]  # threads that spin would count as work
    packages = {"earlier": installed(given.earlier), "now": ROOT / "scripts/typeroot"}
    chosen = [case for case in cases(given.tuning) if case.name.endswith(given.only)]
    drafts: dict[str, list[Draft]] = {side: [] for side in given.sides}
    given.folder.mkdir(parents=True, exist_ok=True)
    for case in chosen:
        for side in given.sides:
            kept = given.folder / f"{case.name}.{side}.json"
            if not kept.exists():
                kept.write_text(json.dumps(asdict(drafted(packages[side], case, flags))))
            drafts[side].append(Draft(**json.loads(kept.read_text())))
    slop = SlopLists(given.slop) if given.slop else None
    for side, own in drafts.items():
        texts = [draft.text for draft in own]
        beats = [case.scene["beats"] for case in chosen]
        seconds = sum(draft.seconds for draft in own) / len(own)
        print(f"{side}: {counts_of(texts, beats, WORDS, slop)}; {seconds:.0f} s a scene")
    if len(drafts) == len(SIDES):
        write_pairs(chosen, drafts, given.folder)


if __name__ == "__main__":
    main()
