"""How much a model can be trusted with, by its size."""

from taleloom.backends.checkpoint.kinds import Checkpoint
from taleloom.backends.checkpoint.tuning import is_named_base
from taleloom.backends.interface.plan import Plan

PLAIN_BITS = 16
LEAST_FOR_PLANS = 6 * 10**9  # weights


def count_weights(checkpoint: Checkpoint) -> float:
    """Estimates the number of a model's weights from the size of its files."""
    size = sum(file.stat().st_size for file in checkpoint.weight_files)
    return size * 8 / (checkpoint.bits or PLAIN_BITS)


def follows_plans(plan: Plan) -> bool:
    """Tells whether a model does what a plan in plain words says. A server's is taken to."""
    checkpoint = plan.checkpoint
    if not isinstance(checkpoint, Checkpoint):
        return True
    return not is_named_base(checkpoint) and count_weights(checkpoint) >= LEAST_FOR_PLANS
