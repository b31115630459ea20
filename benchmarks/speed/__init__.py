"""Odel's speed beside a plain float32 loop and llama-server, on the same model, prompts and cores."""
