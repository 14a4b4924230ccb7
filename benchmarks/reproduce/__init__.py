"""The central experiment of each of the five papers, on our simulator."""
