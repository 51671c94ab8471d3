"""KoboldAI's Lua userscripts: each runs in a process of its own, and works on a copy of the story."""
