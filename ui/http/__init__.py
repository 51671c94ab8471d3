"""The HTTP API: KoboldAI's, KoboldCpp's and OpenAI's routes over the shared batch."""
