"""Fits a request to the model that is to write it."""

from dataclasses import replace

from taleloom.app.generation.request import Request
from taleloom.app.models.loading import LoadedModel
from taleloom.app.writing.voice.files import voice_for
from taleloom.app.writing.voice.learnt import VoiceInUse


def for_model(loaded: LoadedModel, request: Request) -> Request:
    """Adds the voice that the model has learnt, and drops guidance if it needs none."""
    if loaded.follows_plans:
        request = replace(request, guidance=None)
    strength = request.settings.voice_strength
    if request.voice_id and strength and (learnt := voice_for(request.voice_id, loaded)):
        request = replace(request, voice=VoiceInUse(learnt, strength))
    return request
