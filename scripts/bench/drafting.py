"""Writing with guesses and without, beside llama.cpp, on prose from the shared books."""

import argparse
import re
import statistics
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from bench import models
from bench.cases import BOOKS, WRITER, book, places, story_of
from bench.engines import LlamaCpp, Work
from bench.workshop import CACHE, ROOT, llama_cpp_tool
from taleloom.app.generation.request import HookStep, Request
from taleloom.app.generation.scheduler import Scheduler
from taleloom.app.generation.speculation.costs import Costs
from taleloom.app.generation.speculation.hit_rates import HitRates
from taleloom.app.models.drafters import drafter_for
from taleloom.app.models.loading import LoadedModel, plan_model
from taleloom.app.settings.groups import GenerationSettings, LoadSettings
from taleloom.app.tools.bench import Speed, time_request
from taleloom.app.writing.passage.tasks import request_for, revise, task_input
from taleloom.backends.interface.model import Prompt
from taleloom.backends.selector.choice import load
from taleloom.backends.system.progress import ignore_progress

DRAFTER = "HuggingFaceTB/SmolLM2-135M-Instruct"
USUAL = GenerationSettings(tokens=128, ending="cut", seed=1)
SAMPLERS = [f"--temp={USUAL.temperature}", f"--min-p={USUAL.min_p}", "--top-k=0", "--top-p=1"]
PROMPT_TOKENS, READ_TOKENS, LONG_TOKENS = 200, 512, 8000
Contenders = dict[str, Callable[[], float]]  # the first is compared with the others


def with_drafter(model: str, drafter: str, context_limit: int) -> LoadedModel:
    """At 4 bits. It does not become the last model used."""
    name = model if Path(model).exists() else str(models.rounded_gptq(model))
    plan = plan_model(name, LoadSettings(context_limit=context_limit, draft=drafter))
    loaded = load(plan, ignore_progress)
    return LoadedModel(name, plan, loaded, *drafter_for(plan, loaded, ignore_progress))


class Bench:
    def __init__(self, given: argparse.Namespace) -> None:
        self._given = given
        self.loaded = with_drafter(given.model, given.drafter, LONG_TOKENS + 192)
        self.guesses: list[Speed] = []

    def begin_work(self) -> None:
        """What one kind of work has taught about guesses would mislead the next."""
        self.guesses = []
        if speculator := self.loaded.speculator:
            speculator.costs, speculator.rates, speculator.rested = Costs(), HitRates(), 0

    def writing(self, number: int) -> Contenders:
        prompt = self._prompt(number, PROMPT_TOKENS)
        contenders = self._on_and_off(Request(prompt, USUAL))
        if not self._given.alone:
            contenders |= self._batched(Work(PROMPT_TOKENS, USUAL.tokens // 2), "writing")
            for length in self._given.llama_drafts:
                run = partial(self._llama_drafting, prompt, length)
                contenders[f"llama.cpp with {length} drafts"] = run
        return contenders

    def shortening(self, number: int) -> Contenders:
        start, paragraph = self._place(number, 400)
        text = book(self._given.books, BOOKS[number % 2])[start - 600 : start] + paragraph
        with story_of(text) as story:
            task = revise(story, "shorten", 600, len(text))
            asked = task_input(story, task, USUAL, self.loaded.model.context_limit)
        return self._on_and_off(request_for(self.loaded, asked)[0])

    def mismatched(self, number: int) -> Contenders:
        """A hook lifts other tokens at each step, which the drafter cannot know."""

        def hook(step: HookStep) -> None:
            step.logits[:, len(step.generated[0]) % 7 :: 7] += 12

        return self._on_and_off(Request(self._prompt(number, PROMPT_TOKENS), USUAL, [hook]))

    def reading(self, number: int) -> Contenders:
        request = Request(self._prompt(number, READ_TOKENS), replace(USUAL, tokens=2))

        def ours() -> float:
            self.loaded.local.forget()
            return self._time(request, True).prompt_tokens_per_second

        return {"Taleloom": ours, **self._batched(Work(READ_TOKENS, 2), "reading")}

    def long(self, number: int) -> Contenders:
        """Each engine reads the prompt once, and keeps it."""
        prompt = self._prompt(0, LONG_TOKENS)
        contenders = self._on_and_off(Request(prompt, replace(USUAL, tokens=64, seed=number)))
        for each in self._llamas():
            cache = CACHE / f"long-prompt-{each.options[-1]}.bin"
            flags = [*each.options, "--prompt-cache", str(cache), "--no-conversation", "-n", "24"]
            run = partial(
                self._llama,
                "llama-completion",
                prompt,
                flags,
                r" eval time.* runs.*, +([\d.]+) tokens per",
            )
            contenders[f"llama.cpp, -fa {each.options[-1]}"] = run
        return contenders

    def _on_and_off(self, request: Request) -> Contenders:
        return {
            "Taleloom": lambda: self._time(request, True).tokens_per_second,
            "without drafting": lambda: self._time(request, False).tokens_per_second,
        }

    def _time(self, request: Request, guesses: bool) -> Speed:
        speculator = self.loaded.speculator if guesses else None
        if speculator and speculator.drafter:
            speculator.drafter.forget()  # so that its reading is counted
        speed, _ = time_request(Scheduler(self.loaded.local, speculator), request)
        self.guesses.append(speed)
        return speed

    def _place(self, number: int, least: int = 0) -> tuple[int, str]:
        found = places(book(self._given.books, BOOKS[number % 2]), 100, self._given.tuning)
        return [each for each in found if least <= len(each[1]) <= 2 * (least or 9999)][number]

    def _prompt(self, number: int, tokens: int) -> Prompt:
        text = book(self._given.books, BOOKS[number % 2])[self._place(number)[0] :]
        return Prompt(self.loaded.model.tokenizer.encode(text[: 8 * tokens])[:tokens])

    def _peers_file(self) -> Path:
        given = Path(self._given.model)
        return given if given.suffix == ".gguf" else models.gguf(WRITER)

    def _llamas(self) -> list[LlamaCpp]:
        file, threads = self._peers_file(), self.loaded.plan.threads
        ways = [] if self._given.alone else self._given.flash_attention
        return [LlamaCpp(file, threads, ("-fa", way)) for way in ways]

    def _batched(self, work: Work, figure: str) -> Contenders:
        def run(llama: LlamaCpp) -> float:
            return float(getattr(llama.time(work), figure))

        return {f"llama.cpp, -fa {each.options[-1]}": partial(run, each) for each in self._llamas()}

    def _llama_drafting(self, prompt: Prompt, length: int) -> float:
        flags = ["-md", str(models.gguf(DRAFTER)), "--spec-type", "draft-simple", "-n", "96"]
        flags += ["--spec-draft-n-max", str(length), "-fa", self._given.flash_attention[0]]
        return self._llama(
            "llama-speculative-simple", prompt, flags, r"decoded .* speed: +([\d.]+)"
        )

    def _llama(self, tool: str, prompt: Prompt, flags: list[str], figure: str) -> float:
        text = b"".join(self.loaded.model.tokenizer.spell(prompt.tokens)).decode(errors="ignore")
        sizes = ["-t", str(self.loaded.plan.threads), "-c", str(len(prompt.tokens) + 192)]
        samplers = [part for flag in SAMPLERS for part in flag.split("=")]
        command = [str(llama_cpp_tool(tool)), "-m", str(self._peers_file()), "-p", text]
        command += [*sizes, *samplers, "--ignore-eos", "--seed", "1", *flags]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True)
        return float(re.findall(figure, done.stderr.decode(errors="replace"))[-1])


def main() -> None:
    works = ["writing", "shortening", "mismatched", "reading", "long"]
    parser = argparse.ArgumentParser("scripts/bench/run drafting", description=__doc__)
    parser.add_argument("--books", type=Path, default=ROOT.parent / "shared/books")
    parser.add_argument("--model", default=WRITER, help="llama.cpp runs a GGUF file too")
    parser.add_argument("--drafter", default=DRAFTER)
    parser.add_argument("--rounds", type=int, default=5, help="each has a prompt of its own")
    parser.add_argument("--only", nargs="+", choices=works, default=works)
    parser.add_argument("--flash-attention", nargs="+", default=["off", "on"])
    parser.add_argument("--llama-drafts", nargs="*", type=int, default=[1, 2])
    parser.add_argument("--alone", action="store_true", help="Without llama.cpp.")
    parser.add_argument("--tuning", action="store_true", help="Use the places that are for tuning.")
    given = parser.parse_args()
    bench = Bench(given)
    for work in given.only:
        bench.begin_work()
        rates = defaultdict[str, list[float]](list)
        for number in range(given.rounds):
            contenders = [*getattr(bench, work)(number).items()]
            for name, run in contenders[:: -1 if number % 2 else 1]:
                rates[name].append(run())
                print(f"{work}: {name} {rates[name][-1]:.1f}", file=sys.stderr)
        ours = rates.pop("Taleloom")
        drafted, accepted = (
            sum(getattr(s, n) for s in bench.guesses) for n in ["drafted", "accepted"]
        )
        print(f"{work}: {statistics.median(ours):.1f} a second; {accepted} of {drafted} were right")
        for name, theirs in rates.items():
            ratio = statistics.median(a / b for a, b in zip(ours, theirs, strict=True))
            print(f"  {name}: {statistics.median(theirs):.1f}, {ratio:.2f}x", flush=True)


if __name__ == "__main__":
    main()
