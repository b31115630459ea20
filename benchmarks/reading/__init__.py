"""What it costs to read and chunk files."""
