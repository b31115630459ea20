"""Turning attachments into what the model can read."""
