"""The GPTQ quantiser."""
