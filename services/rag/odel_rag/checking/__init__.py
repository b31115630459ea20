"""Whether a passage backs a sentence of a reply, contradicts it, or does neither."""
