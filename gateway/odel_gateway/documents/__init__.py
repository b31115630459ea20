"""The user's documents: collections, retrieval and citations."""
