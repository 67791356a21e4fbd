"""Affray: a tactical AI sandbox for two tabletop combat systems."""
