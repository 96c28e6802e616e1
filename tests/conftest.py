import os

from hypothesis import HealthCheck, settings

# The tests start hmbridge in a hundred processes, and compiling it in each would double their time.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
