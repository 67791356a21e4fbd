"""R.A.W: everyone declares at once. Each function takes a scenario and the options in the docs."""

from affray.envs.versions import Version

_version = Version("raw", 0, default="skirmish")
_version.register(parallel=True)

parallel_env = _version.parallel_env
env = _version.env
single_env = _version.single_env
vector_env = _version.vector_env
