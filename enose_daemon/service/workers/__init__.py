"""The processes that solve patterns, and the queue of work for them."""
