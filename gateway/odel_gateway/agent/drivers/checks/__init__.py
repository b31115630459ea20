"""What keeps a small model's calls to the user's request.

A 2B model judges badly when it must answer with a bare label, and pads a plan when it is shown a list of tools. It is
good at rephrasing and at reading for a fact, so the checks ask mostly that. One that gets no answer passes the call.
"""
