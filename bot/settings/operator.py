"""What the operator sets in the environment."""

from pathlib import Path
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

PREFIX = "CRASHBOT_"


class SetupError(Exception):
    """The bot cannot start. The message is one line that says what to mend."""


class StorageSettings(BaseSettings):
    """All that a command needs if it only uses the database."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    data_dir: Path = Path("crashbot-data")
    database_url: SecretStr | None = None

    @field_validator("private_key_file", "data_dir", check_fields=False)
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @property
    def database(self) -> str:
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.data_dir / 'crashbot.sqlite'}"


class OperatorSettings(StorageSettings):
    app_id: int = Field(gt=0)
    private_key_file: Path
    webhook_secret: SecretStr
    github_api_url: str = "https://api.github.com"
    write_interval: float = Field(default=1.0, ge=0, allow_inf_nan=False)
    runners_file: Path | None = None
    # For signing in to the queue. Without them its pages say what to set, and show nothing else.
    client_id: str | None = None
    client_secret: SecretStr | None = None
    public_url: str | None = None

    @field_validator("webhook_secret")
    @classmethod
    def _not_blank(cls, secret: SecretStr) -> SecretStr:
        # A secret read from a file usually ends in a newline, which GitHub's form cannot hold.
        if not (value := secret.get_secret_value().strip("\r\n")).strip():
            raise ValueError("must not be blank")
        return SecretStr(value)

    @field_validator("github_api_url")
    @classmethod
    def _is_http(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an address such as https://github.example.com/api/v3")
        return url.rstrip("/")

    @property
    def github_web_url(self) -> str:
        """Where people see the GitHub whose API we call."""
        parts = urlsplit(self.github_api_url)
        host = parts.netloc if parts.path else parts.netloc.removeprefix("api.")
        return f"{parts.scheme}://{host}"


def load_operator_settings() -> OperatorSettings:
    try:
        return OperatorSettings()  # type: ignore[call-arg]  # the environment supplies them
    except ValidationError as error:
        missing, problems = [], []
        for problem in error.errors():
            variable = PREFIX + str(problem["loc"][0]).upper()
            if problem["type"] == "missing":
                missing.append(variable)
            else:
                problems.append(f"{variable}: {problem['msg'].removeprefix('Value error, ')}")
        if missing:
            problems.insert(0, f"set {', '.join(missing)} (see docs/deploying.md)")
        raise SetupError("; ".join(problems)) from None
