"""Whatever picks actions: compiled scripts, plain Python, or a person at the terminal."""
