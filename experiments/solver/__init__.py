"""Exact solutions of small fights."""
