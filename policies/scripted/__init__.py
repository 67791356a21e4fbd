"""The built-in scripts. They are compiled, so they also run inside the batched loops."""
