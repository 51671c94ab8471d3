"""Takes in a manuscript that comes back from an editor or another reader."""
