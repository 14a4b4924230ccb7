"""`enose watch`: its live view, its bookmark, and the command that it tells."""
