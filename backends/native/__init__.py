"""The CPU engine: Python for loading and pages, csrc/ for arithmetic."""
