"""A guided bench run: a recording, and the log of what was in the air."""
