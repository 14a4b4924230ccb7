"""`enose compare`: every candidate method on the same examples."""
