"""The game, as compiled functions over arrays. Every other layer calls these and holds no rule."""
