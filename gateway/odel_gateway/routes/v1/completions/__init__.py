"""Chat completions, translated into a turn and back."""
