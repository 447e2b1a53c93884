from tests.upkeep.conftest import folder  # noqa: F401
