"""`enose report`: one HTML file that needs nothing else."""

START = "<!doctype html><!--enose-->\n"  # only a file that starts so may be replaced
