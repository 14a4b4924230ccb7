"""What people look at: the terminal view, the report and the live page."""
