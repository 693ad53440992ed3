"""Names such as "fc_0" and "fc_1". A guard holds for its own thread or task alone."""

from pdesc._unique_name import UniqueNameGenerator, current_prefix, generate, guard, switch

__all__ = ["UniqueNameGenerator", "current_prefix", "generate", "guard", "switch"]
