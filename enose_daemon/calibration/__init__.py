"""All fitting: from examples and recordings to a model.

Start at `flow`. `lesson` reads a user's files as examples, `choice` picks an engine by trying each
on held-out ones, and `advice` says what to measure next.
"""
