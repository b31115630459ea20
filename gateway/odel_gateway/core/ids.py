import secrets


def new_id(kind: str) -> str:
    """Short, because a file's id is spelt out in prompts, where every token costs time."""
    return f"{kind}_{secrets.token_hex(8)}"
