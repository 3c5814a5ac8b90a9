"""How often the bot catches up, how long it keeps things, and who may read its metrics."""

from pydantic import Field, SecretStr, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from bot.settings.operator import PREFIX, load_settings

DAY_SECONDS = 24 * 3600
_CENTURY = 36_500


class UpkeepSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    catch_up_seconds: float = Field(default=300, gt=0, le=DAY_SECONDS)
    # A delivery's row is what stops a second copy, and GitHub Enterprise Server redelivers for seven days.
    keep_deliveries_days: int = Field(default=14, ge=8, le=_CENTURY)
    keep_jobs_days: int = Field(default=3, ge=1, le=_CENTURY)
    keep_logs_days: int = Field(default=90, ge=1, le=_CENTURY)
    keep_checkouts_days: int = Field(default=14, ge=1, le=_CENTURY)
    metrics_token: SecretStr | None = None

    @field_validator("metrics_token")
    @classmethod
    def _not_blank(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        # One that was read from a file usually ends in a newline, which no header can hold.
        if not (value := token.get_secret_value().strip()):
            raise ValueError("must not be blank")
        return SecretStr(value)


def load_upkeep_settings() -> UpkeepSettings:
    return load_settings(UpkeepSettings)
