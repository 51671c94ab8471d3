"""Lets the real exllamav2 package run on a CPU.

Only its compiled extension is replaced: by these functions, which take the same arguments, make the
same checks and repeat the same mistakes as its CUDA source. Its config, loader, cache, attention
and masks are its own.
"""

import sys
from types import SimpleNamespace

import torch
from torch.nn import functional

_handles = {}
gpu = SimpleNamespace(free_bytes=2**34, fail=None, passes=[], handles=_handles)


def _keep(**parts):
    handle = SimpleNamespace(**parts)
    _handles[id(handle)] = handle
    return id(handle)


def _free(handle):
    del _handles[handle]


free_q_matrix = free_q_attn = free_q_mlp = _free


def _check(dtype, *tensors):
    if any(not tensor.is_meta and tensor.dtype != dtype for tensor in tensors):
        raise RuntimeError(f"incorrect datatype, must be {dtype}")


def _fields(words, bits):
    """Unpacks along the first axis."""
    stream = (words.T[..., None] >> torch.arange(32)) & 1
    return (stream.reshape(words.shape[1], -1, bits) << torch.arange(bits)).sum(-1).T


def stloader_read(filename, offset, size, tensor):
    with open(filename, "rb") as file:
        file.seek(offset)
        tensor.view(-1).copy_(torch.frombuffer(bytearray(file.read(size)), dtype=tensor.dtype))


def _exl2_groups(q_groups, words):
    bits, starts = q_groups[::2].tolist(), q_groups[1::2].tolist()
    return zip(bits, starts, [*starts[1:], words], strict=True)


def make_group_map(q_groups, num_qrows):
    sizes = [(end - start) * 32 // bits for bits, start, end in _exl2_groups(q_groups, num_qrows)]
    pairs = [(group, size - row) for group, size in enumerate(sizes) for row in range(size)]
    return torch.tensor(pairs).short().view(-1)


def tensor_remap(tensor, index):
    tensor.copy_(tensor[:, index.long()])


def tensor_remap_4bit(tensor, index):
    fields = _fields(tensor.T, 4).T[:, index.long()].reshape(len(tensor), -1, 8)
    tensor.copy_((fields << torch.arange(0, 32, 4)).sum(-1).int())


def make_q_matrix(
    q_weight, q_perm, q_invperm, q_scale, q_scale_max, q_groups, q_group_map,
    qzeros, scales, g_idx, bias, temp_dq, max_dq_rows,
):  # fmt: skip
    if gpu.fail == "load" and len(_handles) > 5:
        raise RuntimeError("CUDA out of memory")
    _check(torch.int32, q_weight, q_scale, qzeros, g_idx)
    _check(torch.half, q_scale_max, scales, bias)
    _check(torch.short, q_perm, q_invperm, q_groups, q_group_map)
    if q_scale.is_meta:
        if q_weight.shape[1] != qzeros.shape[1] * 8:
            raise RuntimeError("q_weight and gptq_qzeros have incompatible shapes")
        codes, size = _fields(q_weight, 4), 1
        while size * len(qzeros) < len(codes):
            size *= 2
        groups = torch.arange(len(codes)) // size
        if not g_idx.is_meta:
            groups = groups[g_idx.argsort(stable=True).argsort()]
        weight = (codes - (_fields(qzeros.T, 4).T + 1)[groups]) * scales.float()[groups]
    else:
        steps = (_fields(q_scale.T, 4).T + 1) ** 2 * q_scale_max.float()[:, None]
        parts = [
            (_fields(q_weight[start:end], bits) - 2 ** (bits - 1)) * step
            for (bits, start, end), step in zip(
                _exl2_groups(q_groups, len(q_weight)), steps, strict=True
            )
        ]
        weight = torch.cat(parts) if q_invperm.is_meta else torch.cat(parts)[q_invperm.long()]
    return _keep(weight=weight, bias=0 if bias.is_meta else bias.float())


def _times(x, matrix):
    return x.float() @ _handles[matrix].weight + _handles[matrix].bias


def gemm_half_q_half(a, b, c, force_cuda):
    c.copy_(_times(a, b))


def _norm(x, weight, epsilon, is_rms=True):
    if weight.is_meta:
        return x
    x = x.float() if is_rms else x.float() - x.float().mean(-1, keepdim=True)
    return x * (x.square().mean(-1, keepdim=True) + epsilon).rsqrt() * weight


def rms_norm(x, w, y, epsilon):
    y.copy_(_norm(x, w, epsilon))


def softcap_(x, scale):
    x.copy_((x.float() / scale).tanh() * scale)


def make_q_attn(
    norm, norm_bias, norm_is_rms, headnorm_is_rms, epsilon, q, k, v, o, temp_state, temp_dq,
    max_rows, hidden_size, heads, kv_heads, head_dim, max_seq_len, has_residual, rope_style,
    sincos_size, q_norm, k_norm, post_norm, post_norm_bias, residual_fp32, use_graphs,
):  # fmt: skip
    return _keep(**locals())


def q_attn_forward_1(
    handle, x, batch_size, q_len, past_len, past_lens, q_out, k_out, v_out, sin, cos, loras, temp
):
    layer = _handles[handle]
    # The kernels would run past their buffers, or write between a tensor's rows.
    assert batch_size * q_len <= layer.max_rows
    assert all(tensor.is_contiguous() for tensor in [x, q_out, k_out, v_out])
    assert past_lens.is_meta
    gpu.passes.append((batch_size, q_len))
    x = _norm(x, layer.norm, layer.epsilon)
    sin, cos = (table[0, 0, past_len : past_len + q_len, None].float() for table in [sin, cos])
    for out, matrix, norm in [(q_out, layer.q, layer.q_norm), (k_out, layer.k, layer.k_norm)]:
        heads = _times(x, matrix).view(batch_size, q_len, -1, layer.head_dim)
        heads = _norm(heads, norm, layer.epsilon, layer.headnorm_is_rms)
        left, right = heads.chunk(2, -1)
        out.copy_((heads * cos + torch.cat([-right, left], -1) * sin).view(out.shape))
    v_out.copy_(_times(x, layer.v).view(v_out.shape))


def q_attn_forward_2(handle, x, attn_output, batch_size, q_len, loras, temp):
    layer = _handles[handle]
    x += _norm(_times(attn_output, layer.o), layer.post_norm, layer.epsilon)


def make_q_mlp(
    norm, norm_bias, norm_is_rms, epsilon, gate, up, down, temp_state, temp_a, temp_b, temp_dq,
    max_rows, act_gelu, has_residual, post_norm, post_norm_bias, residual_fp32, use_graphs,
):  # fmt: skip
    return _keep(**locals())


def q_mlp_forward_(handle, x, loras, temp):
    if gpu.fail == "step":
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
    layer = _handles[handle]
    state = _norm(x, layer.norm, layer.epsilon)
    gate, up = _times(state, layer.gate), _times(state, layer.up)
    active = functional.gelu(gate, approximate="tanh") if layer.act_gelu else functional.silu(gate)
    reached = gate.shape[-1] // 64 * 64
    gate[..., :reached] = (active * up)[..., :reached]
    x += _norm(_times(gate, layer.down), layer.post_norm, layer.epsilon)


def fp16_to_q_kv(
    k_in,
    k_out,
    k_scales,
    v_in,
    v_out,
    v_scales,
    batch_size,
    offset,
    width,
    page_size,
    lengths,
    table,
    bits,
):
    part = slice(batch_size), slice(offset, offset + width)
    for values, codes, scales in [(k_in, k_out, k_scales), (v_in, v_out, v_scales)]:
        assert offset + width <= values.shape[1] == codes.shape[1]
        groups = values[part].float().unflatten(-1, (-1, 32))
        scales[part] = groups.abs().amax(-1).clamp(min=1e-2) / 127
        codes[part] = ((groups / scales[part][..., None]).round() + 128).flatten(-2).byte()


def q_to_fp16_kv(
    k_in,
    k_out,
    k_scales,
    v_in,
    v_out,
    v_scales,
    batch_size,
    offset,
    width,
    page_size,
    lengths,
    table,
    bits,
):
    part = slice(batch_size), slice(offset, offset + width)
    for codes, values, scales in [(k_in, k_out, k_scales), (v_in, v_out, v_scales)]:
        values[part] = (codes[part].float() - 128) * scales[part].repeat_interleave(32, -1)


class _Cuda:
    """What exllamav2 and the adapter ask of `torch.cuda`."""

    device_count = staticmethod(lambda: 1)
    get_device_capability = staticmethod(lambda index: (8, 6))
    mem_get_info = staticmethod(lambda index: (gpu.free_bytes, 2**34))
    synchronize = empty_cache = staticmethod(lambda *index: None)


def install(patch):
    """`patch` is a `pytest.MonkeyPatch`."""
    from taleloom.backends.exllama import probe
    from taleloom.backends.exllama.config import import_exllamav2

    patch.setitem(sys.modules, "exllamav2_ext", sys.modules[__name__])
    library = import_exllamav2()
    on_the_cpu = {
        "_torch_device": lambda index: "cpu",
        "safe_move_tensor": lambda tensor, device, non_blocking=False: tensor,
        "set_device_streams": lambda: None,
    }
    for module in [m for name, m in sys.modules.items() if name.startswith("exllamav2.")]:
        for name in on_the_cpu.keys() & vars(module).keys():
            patch.setattr(module, name, on_the_cpu[name])
    patch.setattr(library.device, "global_streams", {0: None})
    for name in [name for name in vars(_Cuda) if not name.startswith("_")]:
        patch.setattr(torch.cuda, name, getattr(_Cuda, name))
    patch.setattr(probe, "obstacle", lambda: "")
    for name, value in {"free_bytes": 2**34, "fail": None, "passes": []}.items():
        patch.setattr(gpu, name, value)
