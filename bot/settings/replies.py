"""How many of one account's issues get a reply."""

from pydantic import Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.settings.operator import PREFIX, SetupError


class ReplySettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    # In an hour, in one repository. 0 is no limit.
    replies_per_author: int = Field(default=10, ge=0)


def load_reply_settings() -> ReplySettings:
    try:
        return ReplySettings()
    except ValidationError:
        raise SetupError(f"{PREFIX}REPLIES_PER_AUTHOR: must be a whole number, or 0 for no limit") from None
