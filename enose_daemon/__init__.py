"""The electronic-nose daemon and its bench tools."""
