"""Times OpenVINO GenAI as `taleloom bench` times Taleloom. Runs in OpenVINO's environment.

Usage: python time_openvino.py MODEL_FOLDER THREADS CONTEXT TOKENS COUNT
"""

import json
import sys
import time

import numpy as np
import openvino
import openvino_genai

WARM_UP_TOKENS = 8


def main(folder: str, threads: int, context: int, tokens: int, count: int) -> None:
    pipeline = openvino_genai.LLMPipeline(folder, "CPU", INFERENCE_NUM_THREADS=threads)
    # Greedy is its fastest, but alternatives need sampling.
    sampling = {"do_sample": True, "top_k": 40, "num_return_sequences": count} if count > 1 else {}

    def generate(first_id: int, length: int, new_tokens: int) -> tuple[float, float]:
        prompt = openvino.Tensor(np.arange(first_id, first_id + length, dtype=np.int64)[None])
        start = time.perf_counter()
        result = pipeline.generate(prompt, max_new_tokens=new_tokens, ignore_eos=True, **sampling)
        seconds, reading = time.perf_counter() - start, result.perf_metrics.get_ttft().mean / 1000
        return length / reading, (sum(map(len, result.tokens)) - count) / (seconds - reading)

    generate(100, WARM_UP_TOKENS, WARM_UP_TOKENS)
    reading, writing = generate(1000, context, tokens)
    print(json.dumps({"prompt_tokens_per_second": reading, "tokens_per_second": writing}))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
