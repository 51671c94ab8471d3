"""The Hunspell dictionaries: which languages have one, and fetching or choosing it.

They are Titus Wormer's collection, which has a package for each. None is shipped with Taleloom,
and American English comes with the library that reads them.
"""

import io
import shutil
import tarfile
import tempfile
from functools import lru_cache
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from taleloom.app.language.english import british
from taleloom.app.language.english.rates import english_rate
from taleloom.app.language.german import without_prefixes
from taleloom.app.language.guessing import base_of
from taleloom.app.text.spelling import Speller, read_dictionary
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.system.folders import dictionaries_folder
from taleloom.backends.system.progress import Progress, ignore_progress

PACKAGES = "https://registry.npmjs.org"
PATIENCE_SECONDS = 30
LARGEST_FILE = 64 * 2**20
NAME = "index"  # of both files of a dictionary, in its folder
SUFFIXES = (".aff", ".dic")


class Offer(NamedTuple):
    """A dictionary that can be fetched."""

    tag: str
    version: str
    licence: str

    @property
    def package(self) -> str:
        """The name of its package."""
        return f"dictionary-{RENAMED.get(self.tag, self.tag).lower()}"


RENAMED = {"no": "nb"}
OFFERS = {
    offer.tag: offer
    for offer in [
        Offer("bg", "2.0.0", "GPL-2.0 or LGPL-2.1 or MPL-1.1"),
        Offer("ca", "3.0.0", "GPL-2.0 or LGPL-2.1"),
        Offer("cs", "4.0.0", "GPL-2.0"),
        Offer("da", "6.0.0", "GPL-2.0 or LGPL-2.1 or MPL-1.1"),
        Offer("de", "3.0.0", "GPL-2.0 or GPL-3.0"),
        Offer("de-AT", "3.0.0", "GPL-2.0 or GPL-3.0"),
        Offer("de-CH", "3.0.0", "GPL-2.0 or GPL-3.0"),
        Offer("el", "4.0.0", "GPL-2.0 or LGPL-2.1 or MPL-1.1"),
        Offer("en-AU", "3.0.0", "MIT and BSD"),
        Offer("en-CA", "3.0.0", "MIT and BSD"),
        Offer("en-GB", "3.0.0", "MIT and BSD"),
        Offer("es", "4.0.0", "GPL-3.0 or LGPL-3.0 or MPL-1.1"),
        Offer("es-AR", "2.0.0", "GPL-3.0 or LGPL-3.0 or MPL-1.1"),
        Offer("es-MX", "2.0.0", "GPL-3.0 or LGPL-3.0 or MPL-1.1"),
        Offer("et", "2.0.0", "LGPL-2.1"),
        Offer("fa", "2.0.0", "Apache-2.0"),
        Offer("fr", "3.0.0", "MPL-2.0"),
        Offer("he", "2.0.0", "AGPL-3.0"),
        Offer("hr", "2.0.0", "LGPL-2.1 or SISSL"),
        Offer("hu", "3.0.0", "GPL-2.0 or LGPL-2.1 or MPL-1.1"),
        Offer("is", "1.0.4", "CC-BY-SA-3.0"),
        Offer("it", "2.0.0", "GPL-3.0"),
        Offer("ko", "2.0.0", "GPL-2.0 or LGPL-2.1 or MPL-1.1"),
        Offer("lt", "2.0.0", "BSD-3-Clause"),
        Offer("lv", "2.0.0", "LGPL-2.1"),
        Offer("nl", "2.0.0", "BSD-3-Clause or CC-BY-3.0"),
        Offer("no", "3.0.0", "GPL-2.0"),
        Offer("pl", "2.0.0", "GPL-3.0 or LGPL-3.0 or MPL-2.0"),
        Offer("pt", "4.0.0", "LGPL-3.0 or MPL-2.0"),
        Offer("pt-PT", "2.0.0", "GPL-2.0 or LGPL-2.1 or MPL-1.1"),
        Offer("ro", "3.0.0", "GPL-2.0 or LGPL-2.1 or MPL-1.1"),
        Offer("ru", "3.0.0", "BSD-3-Clause"),
        Offer("sk", "2.0.0", "GPL-2.0 or LGPL-2.1 or MPL-1.1"),
        Offer("sl", "3.0.0", "GPL-3.0 or LGPL-2.1"),
        Offer("sr", "3.0.2", "GPL-2.0 or LGPL-2.1 or MPL-1.1 or CC-BY-SA-3.0"),
        Offer("sv", "4.0.0", "LGPL-3.0"),
        Offer("tr", "2.0.0", "MIT"),
        Offer("uk", "4.0.0", "GPL-3.0"),
        Offer("vi", "3.0.0", "GPL-2.0"),
    ]
}


def speller_for(language: str) -> Speller | None:
    """Makes a speller for a language, if its dictionary is here. Loading one takes seconds.

    English without a region accepts American and British spellings. So does English of any region
    but the United States, until its own dictionary has been fetched.
    """
    folder = _folder_of(language)
    is_english = base_of(language) == "en"
    if folder:
        dictionary = _loaded(folder / NAME, folder.stat().st_mtime_ns)
    elif is_english:
        dictionary = _loaded(
            Path(str(resources.files("spylls.hunspell")), "data", "en", "en_US"), 0
        )
    else:
        return None
    if base_of(language) == "de":
        return Speller(dictionary, without_prefixes, joins_nouns=True)
    if not is_english:
        return Speller(dictionary)
    is_exact = folder or language == "en-US"
    respellings = british.plain_spellings if is_exact else british.american_spellings
    return Speller(dictionary, respellings, english_rate)


def missing_for(language: str) -> Offer | None:
    """Gives the dictionary that a language lacks, if one can be fetched."""
    return None if _folder_of(language) else _offer_for(language)


def _offer_for(language: str) -> Offer | None:
    """Gives the dictionary that could be fetched for a language, or for it in any region."""
    return OFFERS.get(language) or OFFERS.get(base_of(language))


def _folder_of(language: str) -> Path | None:
    """Gives the folder of a language's fetched or chosen dictionary, if there is one."""
    offer = _offer_for(language)
    tags = [language, offer.tag if offer else base_of(language)]
    folders = (dictionaries_folder() / tag for tag in tags if tag)
    return next((folder for folder in folders if folder.is_dir()), None)


@lru_cache(maxsize=2)
def _loaded(path: Path, version: int) -> Any:
    """Loads one version of a dictionary, which all windows share."""
    return read_dictionary(path)


def fetch(offer: Offer, progress: Progress = ignore_progress) -> None:
    """Downloads a dictionary, and keeps it with its licence."""
    data = package_bytes(offer.package, offer.version, progress)
    files = {}
    try:
        with tarfile.open(fileobj=io.BytesIO(data)) as package:
            for name in [*(NAME + suffix for suffix in SUFFIXES), "license"]:
                member = package.extractfile(f"package/{name}")
                files[name] = member.read(LARGEST_FILE) if member else b""
    except (tarfile.TarError, KeyError, EOFError, OSError) as error:
        raise TaleloomError(f"The download of {offer.package} is damaged. Try again.") from error
    _keep(offer.tag, files)


def choose(language: str, path: Path) -> None:
    """Makes a pair of files the dictionary of a language. `path` is either of the two."""
    files = {}
    for suffix in SUFFIXES:
        named = (each for each in path.parent.glob("*") if each.stem == path.stem)
        file = next((each for each in named if each.suffix.lower() == suffix), None)
        if not file:
            raise TaleloomError(f"A dictionary needs {path.with_suffix(suffix)}, which is missing.")
        if file.stat().st_size > LARGEST_FILE:
            raise TaleloomError(f"{file} is larger than {LARGEST_FILE >> 20} MiB.")
        files[NAME + suffix] = file.read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        for name, data in files.items():
            Path(folder, name).write_bytes(data)
        read_dictionary(Path(folder, NAME), name=str(path))
    _keep(language, files)


def package_bytes(name: str, version: str, progress: Progress = ignore_progress) -> bytes:
    """Downloads the archive of a package."""
    import httpx2

    data = bytearray()
    address = f"{PACKAGES}/{name}/-/{name}-{version}.tgz"
    try:
        with httpx2.stream(
            "GET", address, timeout=PATIENCE_SECONDS, follow_redirects=True
        ) as reply:
            reply.raise_for_status()
            for chunk in reply.iter_bytes():
                data += chunk
                progress(
                    "Fetching the dictionary",
                    len(data),
                    int(reply.headers.get("content-length", 0)),
                )
                if len(data) > LARGEST_FILE:
                    raise TaleloomError(f"{name} is larger than {LARGEST_FILE >> 20} MiB.")
    except httpx2.HTTPError as error:
        raise TaleloomError(f"{name} could not be fetched: {error}.") from error
    return bytes(data)


def _keep(tag: str, files: dict[str, bytes]) -> None:
    """Makes some files the dictionary of a language, all of them or none."""
    folder = dictionaries_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".") as scratch:
            made = Path(scratch, tag)
            made.mkdir()
            for name, data in files.items():
                (made / name).write_bytes(data)
            shutil.rmtree(folder / tag, ignore_errors=True)
            made.rename(folder / tag)
    except OSError as error:
        raise TaleloomError(f"The dictionary cannot be saved in {folder}: {error}.") from error
