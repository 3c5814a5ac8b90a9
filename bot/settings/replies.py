"""How many of one account's issues get a reply."""

from pydantic import Field
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.settings.operator import PREFIX, load_settings


class ReplySettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    # In an hour, in one repository. 0 is no limit.
    replies_per_author: int = Field(default=10, ge=0, le=1_000_000)


def load_reply_settings() -> ReplySettings:
    return load_settings(ReplySettings)
