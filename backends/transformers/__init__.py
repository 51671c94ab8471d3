"""Any causal model that transformers knows, plain or GPTQ. All but `support` import torch."""
