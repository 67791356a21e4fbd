"""Arrays and events, turned into words and pictures. Nothing here works a rule out again."""
