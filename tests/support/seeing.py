"""Small random vision-language models, and transformers' own way from pictures to their logits."""

import io
import json
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import tokenizers
import torch
import transformers
from PIL import Image, ImageDraw

from tests.support import tiny

SPECIALS = [
    "<image>",
    *["<fake_token_around_image>", "<global-img>", "<img>", "</img>"],
    *["<|vision_start|>", "<|vision_end|>"],
    *[f"<row_{row}_col_{column}>" for row in [1, 2, 3] for column in [1, 2, 3]],
]
KINDS = ["idefics3", "smolvlm", "llava", "internvl", "qwen2_5_vl"]
TOWER = {"hidden_size": 32, "intermediate_size": 48}
VIT = TOWER | {"num_hidden_layers": 2, "num_attention_heads": 2, "image_size": 32, "patch_size": 8}
TEXT = tiny.SHAPE | {"num_key_value_heads": 2}
MROPE = {"rope_type": "default", "rope_theta": 100.0, "mrope_section": [2, 3, 3]}
QWEN_TOWER = TOWER | {"depth": 3, "num_heads": 2, "fullatt_block_indexes": [1]}


def png(image):
    image.save(out := io.BytesIO(), "PNG")
    return out.getvalue()


def noise(width, height, seed=0):
    blocks = np.random.default_rng(seed).integers(0, 256, (6, 6, 3), np.uint8)
    return png(Image.fromarray(blocks).resize((width, height)))


def drawn(colour, shape):
    image = Image.new("RGB", (400, 400), "white")
    draw = ImageDraw.Draw(image)
    if shape == "triangle":
        draw.polygon([(200, 70), (70, 320), (330, 320)], colour)
    else:
        (draw.ellipse if shape == "circle" else draw.rectangle)((80, 80, 320, 320), colour)
    return png(image)


def _parts(kind, interleave):
    """The config's settings, the image processor, and what the combined processor would pass it."""
    if kind in {"idefics3", "smolvlm"}:
        name = "Idefics3" if kind == "idefics3" else "SmolVLM"
        processor = getattr(transformers, f"{name}ImageProcessorPil")(
            size={"longest_edge": 96}, max_image_size={"longest_edge": 32}
        )
        settings = {"vision_config": VIT, "text_config": TEXT | {"model_type": "llama"}}
        return settings, processor, {"return_row_col_info": True}
    if interleave:  # a Llava of SigLIP and Qwen
        vision = VIT | {"model_type": "siglip_vision_model", "vision_use_head": False}
        settings = {"vision_config": vision, "text_config": TEXT | {"model_type": "qwen2"}}
        settings |= {"vision_feature_select_strategy": "full", "vision_feature_layer": -1}
        return settings, transformers.SiglipImageProcessorPil(size={"height": 32, "width": 32}), {}
    if kind == "llava":
        vision = VIT | {"model_type": "clip_vision_model"}
        processor = transformers.CLIPImageProcessorPil(size={"shortest_edge": 32}, crop_size=32)
        return (
            {"vision_config": vision, "text_config": TEXT | {"model_type": "llama"}},
            processor,
            {},
        )
    if kind == "internvl":
        processor = transformers.GotOcr2ImageProcessorPil(size={"height": 32, "width": 32})
        settings = {"vision_config": VIT, "text_config": TEXT | {"model_type": "qwen2"}}
        return settings | {"image_seq_length": 4}, processor, {"crop_to_patches": True}
    vision = QWEN_TOWER | {"out_hidden_size": TEXT["hidden_size"]}
    settings = {"vision_config": vision, "text_config": TEXT | {"rope_parameters": dict(MROPE)}}
    return settings, transformers.Qwen2VLImageProcessorPil(), {}


@dataclass
class Seeing(tiny.Tiny):
    kind: str
    processor: object
    options: dict
    tokenizer: tokenizers.Tokenizer

    def _placeholders(self, inputs, index):
        """By the combined processor's own method: without torchvision, it cannot be built."""
        name = {"idefics3": "Idefics3", "smolvlm": "Idefics3", "llava": "Llava"}.get(self.kind)
        name = name or {"internvl": "InternVL", "qwen2_5_vl": "Qwen2_5_VL"}[self.kind]
        combined = SimpleNamespace(
            image_processor=self.processor,
            image_token="<image>",
            fake_image_token="<fake_token_around_image>",
            global_image_tag="<global-img>",
            start_image_token="<img>",
            end_image_token="</img>",
            image_seq_len=4,
            image_seq_length=4,
            patch_size=8,
            num_additional_image_tokens=1,
            vision_feature_select_strategy="default",
        )
        expand = getattr(transformers, f"{name}Processor").replace_image_token
        text = expand(combined, inputs, index)
        return f"<|vision_start|>{text}<|vision_end|>" if self.kind == "qwen2_5_vl" else text

    @torch.no_grad()
    def read(self, template, pictures):
        """The ids and logits for a text that has {} for each picture."""
        images = [Image.open(io.BytesIO(data)) for data in pictures]
        inputs = dict(self.processor(images=[images], return_tensors="pt", **self.options))
        text = template.format(*(self._placeholders(inputs, i) for i in range(len(images))))
        ids = torch.tensor([self.tokenizer.encode(text).ids])
        inputs = {k: v for k, v in inputs.items() if k not in {"rows", "cols", "num_patches"}}
        if self.kind == "qwen2_5_vl":
            inputs["mm_token_type_ids"] = (ids == self.network.config.image_token_id).int()
        return ids[0].tolist(), self.network(ids, **inputs, use_cache=False).logits[0].numpy()


def make(folder, kind, gptq=False, interleave=False):
    torch.manual_seed(0)
    tiny.add_tokenizer(folder)
    tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.add_special_tokens(SPECIALS)
    tokenizer.save(str(folder / "tokenizer.json"))
    settings, processor, options = _parts(kind, interleave)
    config = transformers.AutoConfig.for_model(kind, **json.loads(json.dumps(settings)))
    config.image_token_id = tokenizer.token_to_id("<image>")
    network = transformers.AutoModelForImageTextToText.from_config(config).eval()
    tiny.randomise(network)
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    model = Seeing(folder, network, kind, processor, options, tokenizer)
    if gptq:
        _quantise_language_half(model)
    return model


def _quantise_language_half(model):
    tensors = model.tensors()
    for name, module in model.network.get_decoder().named_modules():
        if isinstance(module, torch.nn.Linear):
            (stored_as,) = (k for k in tensors if k.endswith(f".{name}.weight") and "vis" not in k)
            weight = tensors.pop(stored_as).numpy().T
            parts, meant = tiny.quantise_layer(
                weight, 4, 32, True, True, "v1", False, torch.float16
            )
            module.weight = torch.nn.Parameter(torch.tensor(meant.T).float())
            tensors |= {stored_as.removesuffix("weight") + k: v for k, v in parts.items()}
    model.save(tensors)
    model.edit_config(quantization_config={"quant_method": "gptq", "bits": 4, "group_size": 32})
