"""The drafters that families ship, with random weights, as transformers has them."""

import copy

import torch
import transformers
from transformers.modeling_layers import MtpLayer

from tests.support import families, tiny

MTP_NAMES = {"mtp_block": "layers.0", "eh_proj": "fc", "post_norm": "norm"}
MTP_NAMES |= {"enorm": "pre_fc_norm_embedding", "hnorm": "pre_fc_norm_hidden"}


def assistant_for(model, folder):
    theirs = model.network.config
    text = copy.deepcopy(tiny.SHAPE | families.GEMMA4) | {"model_type": "gemma4_text"}
    text |= families.KEYS_ARE_VALUES if theirs.attention_k_eq_v else {}
    text |= {"hidden_size": 128, "intermediate_size": 256, "vocab_size_per_layer_input": 0}
    config = transformers.AutoConfig.for_model(
        "gemma4_assistant", text_config=text, backbone_hidden_size=theirs.hidden_size
    )
    network = transformers.Gemma4AssistantForCausalLM(config).eval()
    tiny.randomise(network)
    network.save_pretrained(folder)
    tiny.add_tokenizer(folder)
    return network


@torch.no_grad()
def add_mtp_layer(model):
    """Under the names that published Qwen 3.5 has."""
    inner = model.network.model
    full = inner.config.layer_types.index("full_attention")
    layer = MtpLayer(inner.config, type(inner.layers[full]), type(inner.norm), full).eval()
    layer.mtp_block = copy.deepcopy(inner.layers[full])
    tiny.randomise(layer)
    named = ((name.partition("."), tensor) for name, tensor in layer.state_dict().items())
    own = {f"mtp.{MTP_NAMES[first]}.{rest}": tensor.clone() for (first, _, rest), tensor in named}
    model.save(own | model.tensors())
    return layer
