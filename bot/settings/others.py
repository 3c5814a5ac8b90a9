"""The operator's settings that other parts declare. `serve` and `doctor` check each at the start."""

from bot.settings.engine import load_engine_settings
from bot.settings.replies import load_reply_settings
from bot.settings.upkeep import load_upkeep_settings

LOADERS = (load_engine_settings, load_reply_settings, load_upkeep_settings)
