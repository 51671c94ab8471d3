"""Changes that are proposed, and that the writer takes or refuses one by one."""
