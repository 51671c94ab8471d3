"""Writing with a server: the same stoppers and bans as the local loop, around its text."""
