"""Times reading and writing with a random adapter on every layer, in turns with the model alone."""

import argparse
import json
import statistics
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors.numpy import save_file

from bench import models
from bench.compare import MODEL
from bench.engines import Taleloom, Work
from taleloom.backends.checkpoint.adapters import CONFIG, WEIGHTS
from taleloom.backends.checkpoint.detect import read_checkpoint
from taleloom.backends.families.reading import architecture_of
from taleloom.backends.system.hardware import default_threads

WORK = Work(context=128, tokens=96)


def write_adapter(folder: Path, model: Path, rank: int) -> None:
    chance = np.random.default_rng(0)
    tensors = {}
    for index, layer in enumerate(architecture_of(read_checkpoint(model)).each_layer):
        for name, inputs, outputs in layer.matrices().values():
            for half, shape in {"A": (rank, inputs), "B": (outputs, rank)}.items():
                stored = f"base_model.model.model.layers.{index}.{name}.lora_{half}.weight"
                tensors[stored] = chance.normal(0, 0.003, shape).astype(np.float16)
    save_file(tensors, folder / WEIGHTS)
    (folder / CONFIG).write_text(json.dumps({"r": rank, "lora_alpha": rank}), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rank", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    file = models.gguf(MODEL, "Q4_K_M")
    alone = Taleloom(file, default_threads())
    with TemporaryDirectory() as folder:
        write_adapter(Path(folder), file, given.rank)
        adapted = Taleloom(file, alone.threads, (*alone.options, f"--adapter={folder}"))
        rounds = [(adapted.time(WORK), alone.time(WORK)) for _ in range(given.rounds)]
    for work in ["reading", "writing"]:
        ratios = [getattr(ours, work) / getattr(plain, work) for ours, plain in rounds]
        print(f"{work}: {statistics.median(ratios):.2f} times the speed without the adapter")


if __name__ == "__main__":
    main()
