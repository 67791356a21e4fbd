"""The search policy: simultaneous-move MCTS, with a bandit for each combatant who is asked."""

from affray.policies.search.policy import Search

__all__ = ["Search"]
