"""Interactive figures with sliders. Without widget support they are static images."""

from bvlib.explorers._sliders import explore
from bvlib.explorers._tradeoff import explore_model, explore_polynomial

__all__ = ["explore", "explore_model", "explore_polynomial"]
