"""Finds pairs of sentences that disagree on a character's eyes, hair, age, kin or death."""
