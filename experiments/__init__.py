"""Studies of many fights, as functions that return data."""
