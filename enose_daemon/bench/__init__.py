"""Work on a live device with no daemon: checking it, and recording a guided run."""
