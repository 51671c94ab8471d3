"""What a writer can ask of the model, and how the answers reach the story."""
