import numpy as np
import pytest
import torch

from taleloom.backends.quantize.recipe import DAMPING, Recipe
from taleloom.backends.quantize.solver import dequantise, solve


@pytest.fixture
def problem():
    torch.manual_seed(0)
    x = torch.randn(2000, 24) @ torch.randn(24, 200) + torch.randn(2000, 200)
    x *= torch.rand(200) * 3
    return x, torch.randn(200, 40)


@pytest.mark.parametrize(
    "recipe", [Recipe(4, 32), Recipe(3, 64, True, True), Recipe(2, -1), Recipe(8, 128)]
)
def test_error_feedback_beats_plain_rounding(problem, recipe):
    x, weights = problem
    errors = [
        (x @ (dequantise(solve(weights, hessian, recipe)) - weights)).norm()
        for hessian in [x.T @ x, torch.eye(200)]
    ]
    assert errors[0] < 0.6 * errors[1]


def test_agrees_with_the_unbatched_rule_of_optimal_brain_surgery(problem):
    x, weights = problem
    result = solve(weights, x.T @ x, Recipe(4, 160, act_order=True))
    hessian = (x.T @ x).double().numpy()
    order = np.argsort(-hessian.diagonal())
    inverse = np.linalg.inv(hessian + DAMPING * hessian.diagonal().mean() * np.eye(200))
    work, codes = weights.double().numpy(), np.empty((200, 40))
    for k in order:
        scale = result.scales[result.groups[k]].astype(float)
        codes[k] = np.clip(np.rint(work[k] / scale) + 8, 0, 15)
        work -= np.outer(inverse[k] / inverse[k, k], work[k] - (codes[k] - 8) * scale)
        inverse -= np.outer(inverse[k], inverse[k]) / inverse[k, k]
    assert np.mean(codes == result.codes) > 0.99
    assert result.groups[order].tolist() == [0] * 160 + [1] * 40


def test_without_act_order_groups_keep_their_neighbours(problem):
    x, weights = problem
    assert solve(weights, x.T @ x, Recipe(4, 64)).groups.tolist() == [k // 64 for k in range(200)]


def test_dead_inputs_and_zero_weights(problem):
    x, weights = problem
    x[:, :50], weights[:, 0] = 0, 0
    rounded = dequantise(solve(weights, x.T @ x, Recipe(8, 32, asymmetric=True)))
    assert (rounded - weights).abs().max() < 0.2
    assert not rounded[:, 0].any()
