"""GPTQ and EXL2 on an NVIDIA GPU, through exllamav2."""
