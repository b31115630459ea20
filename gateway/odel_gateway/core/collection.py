from dataclasses import dataclass


@dataclass(frozen=True)
class Collection:
    id: str
    """Opaque, and all that rag knows of it."""
    name: str | None
    """None for a conversation's own documents."""
