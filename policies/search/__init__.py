"""The search policy."""
