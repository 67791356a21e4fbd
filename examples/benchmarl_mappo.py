"""Self-play with BenchMARL's MAPPO, and its exact exploitability. Needs the extra `benchmarl`."""

from benchmarl.algorithms import MappoConfig
from benchmarl.experiment import Experiment, ExperimentConfig
from benchmarl.models.mlp import MlpConfig

from affray.envs.benchmarl import AffrayTask, policy_of
from affray.experiments.solver import Game


def train(scenario: str, steps: int = 20_000, seed: int = 0) -> Experiment:
    config = ExperimentConfig.get_from_yaml()
    config.max_n_frames, config.lr, config.loggers = steps, 0.001, ["csv"]
    config.on_policy_collected_frames_per_batch = config.evaluation_interval = 2000
    config.on_policy_n_envs_per_worker, config.on_policy_n_minibatch_iters = 200, 3
    algorithm, model = MappoConfig.get_from_yaml(), MlpConfig.get_from_yaml()
    experiment = Experiment(AffrayTask(scenario), algorithm, model, seed, config)
    experiment.run()
    return experiment


if __name__ == "__main__":
    game, trained = Game("shield-v1"), train("shield-v1")
    earned = [game.best_response(policy_of(trained, side), side) for side in ("party", "foes")]
    print(f"Exploitability: {-sum(earned) / 2:.3f}")
