"""The questions that keep a small model's calls to what the user asked for.

A 2B model judges badly when it must answer with a bare label, and well when it copies, rephrases or reads for a fact,
so each check is put in one of those ways. A check that the backend cannot answer lets the call through.
"""
