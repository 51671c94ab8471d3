"""KoboldAI's Lua userscripts. Each has a process of its own, and works on a copy of the story."""
