"""Benchmarks against other engines, and the peers that the slow tests use as oracles."""
