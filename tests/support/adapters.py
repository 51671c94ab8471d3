"""LoRA adapters as PEFT itself makes them, with the logits that it gives."""

import copy
from dataclasses import replace

import peft
import torch


@torch.no_grad()
def trained(model, folder, seed=1, **options):
    """Saves a random adapter for a tiny model, and gives that model with the adapter on it."""
    torch.manual_seed(seed)
    settings = {"r": 4, "lora_alpha": 6, "target_modules": "all-linear"} | options
    network = peft.get_peft_model(copy.deepcopy(model.network), peft.LoraConfig(**settings))
    for name, parameter in network.named_parameters():
        if "lora_" in name:
            parameter.normal_(std=0.3 * parameter.shape[-1] ** -0.5)
    network.peft_config["default"].base_model_name_or_path = "orme/weir-1b"
    network.save_pretrained(folder, save_embedding_layers=False)
    return replace(model, network=network.eval())
