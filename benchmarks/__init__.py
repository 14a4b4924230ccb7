"""Speed, memory, endurance and the papers' experiments."""
