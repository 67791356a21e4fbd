"""Training a policy with PPO. It needs the `train` extra; playing the result does not."""
