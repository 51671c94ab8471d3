"""The Lua scripts that ship with Taleloom."""
