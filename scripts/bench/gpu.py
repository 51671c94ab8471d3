"""Times Taleloom's loop on exllamav2 in turns with exllamav2's own generator, on one GPU."""

import argparse
import gc
import statistics
import sys
import tempfile
import time
from importlib import import_module
from itertools import cycle, islice
from pathlib import Path

import torch

from bench import random_gptq
from taleloom.app.settings.groups import GenerationSettings
from taleloom.app.tools.bench import TEXT, WARM_UP_TOKENS, measure
from taleloom.backends.checkpoint.detect import read_checkpoint
from taleloom.backends.exllama.config import import_exllamav2
from taleloom.backends.exllama.support import row_length
from taleloom.backends.interface.model import as_local
from taleloom.backends.interface.plan import LoadOptions, Plan
from taleloom.backends.selector.choice import load, select
from taleloom.backends.system.errors import TaleloomError
from taleloom.backends.tokenizer.folder import FolderTokenizer

TARGET = 0.95


def ours(plan: Plan, context: int, tokens: int) -> float:
    return measure(as_local(load(plan)), context, tokens, count=1).tokens_per_second


def theirs(plan: Plan, context: int, tokens: int) -> float:
    """Its dynamic generator as its examples set it up, with the same samplers and prompt."""
    library, usual = import_exllamav2(), GenerationSettings()
    generators = import_module("exllamav2.generator")
    config = library.ExLlamaV2Config(plan.checkpoint.source)
    config.max_seq_len = row_length(plan.context_limit)
    config.arch_compat_overrides()
    model = library.ExLlamaV2(config)
    cache = library.ExLlamaV2Cache(model, lazy=True)
    model.load_autosplit(cache)
    paged = library.attn.has_flash_attn_with_paged
    generator = generators.ExLlamaV2DynamicGenerator(
        model, cache, library.ExLlamaV2Tokenizer(config), max_batch_size=1, paged=paged
    )
    samplers = generators.ExLlamaV2Sampler.Settings(
        temperature=usual.temperature,
        min_p=usual.min_p,
        top_k=usual.top_k,
        top_p=usual.top_p,
        token_repetition_penalty=usual.repetition_penalty,
    )
    prompt = list(
        islice(cycle(FolderTokenizer(Path(plan.checkpoint.source)).encode(TEXT)), context)
    )
    for ids, count in [(prompt[:WARM_UP_TOKENS], WARM_UP_TOKENS), (prompt, tokens)]:
        job = generators.ExLlamaV2DynamicJob(torch.tensor([ids]), count, gen_settings=samplers)
        generator.enqueue(job)
        while job.new_tokens < 1:
            generator.iterate()
        start = time.perf_counter()
        while generator.num_remaining_jobs():
            generator.iterate()
    rate: float = (job.new_tokens - 1) / (time.perf_counter() - start)
    model.unload()
    return rate


def planned(options: argparse.Namespace, wanted: LoadOptions) -> Plan:
    """Only a model that is downloaded needs the rest of Taleloom's packages."""
    if options.random and not options.model:
        folder = Path(tempfile.gettempdir(), "taleloom-random-gptq")
        is_made = (folder / "tokenizer_config.json").exists()
        return select(read_checkpoint(folder if is_made else random_gptq.write(folder)), wanted)
    from bench import compare, models
    from taleloom.app.models.loading import plan_model

    return plan_model(options.model or str(models.rounded_gptq(compare.MODEL)), wanted)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="GPTQ or EXL2; by default SmolLM2-1.7B, rounded to 4 bits")
    parser.add_argument("--random", action="store_true", help="Random weights in Llama 7B's shape")
    parser.add_argument("--contexts", type=int, nargs="+", default=[16, 2048])
    parser.add_argument("--tokens", type=int, default=512, help="CUDA graphs begin after 205")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    wanted = LoadOptions(
        backend="exllama", context_limit=max(options.contexts) + options.tokens + 1
    )
    plan = planned(options, wanted)
    print(f"{plan.checkpoint.source}, {plan.checkpoint.description}", end=", ")
    print(f"on {torch.cuda.get_device_name()} with torch {torch.__version__}\n")
    print("| Tokens a second | Taleloom | exllamav2 | Ratio |\n|---|---|---|---|")
    ratios = []
    for context in options.contexts:
        rates: list[float] = []
        for engine in [ours, theirs] * options.rounds:
            rates.append(engine(plan, context, options.tokens))
            gc.collect()
            torch.cuda.empty_cache()
        mine, peer = statistics.median(rates[::2]), statistics.median(rates[1::2])
        ratios.append(mine / peer)
        print(f"| After {context:,} tokens | {mine:.1f} | {peer:.1f} | {ratios[-1]:.2f} |")
    print(f"\nThe target of {TARGET} is {'met' if min(ratios) >= TARGET else 'missed'}.")
    return min(ratios) < TARGET


if __name__ == "__main__":
    try:
        sys.exit(main())
    except TaleloomError as error:
        sys.exit(str(error))
