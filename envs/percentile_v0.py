"""The percentile system: turns in initiative order, and defences out of turn."""

from affray.envs.versions import Version

_version = Version("percentile", 0, default="shootout")
_version.register(parallel=False)

env = _version.env
single_env = _version.single_env
vector_env = _version.vector_env
