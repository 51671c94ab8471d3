"""A writer's voice, learnt by having the model read their words once."""
