import json
import secrets
import time

import pytest
from click.testing import CliRunner

from bot.cli import main


class Runs:
    """A repository with the workflow, where a test says when an event gets its run."""

    def __init__(self, github, repository, folder):
        self.github, self.folder = github, folder
        self.token = f"ghs_{secrets.token_hex(18)}"
        self.summary = folder / "summary.md"
        repository.installation.login = "github-actions[bot]"
        repository.installation.tokens[self.token] = time.time() + 3600

    def last_event(self):
        """Of a person. What a workflow writes starts no workflow."""
        deliveries = reversed(self.github.hub.webhooks.log)
        return next(event for event in deliveries if event.payload["sender"]["type"] != "Bot")

    def variables(self, event):
        payload = {key: value for key, value in event.payload.items() if key != "installation"}
        (path := self.folder / "event.json").write_text(json.dumps(payload))
        return {
            "GITHUB_API_URL": self.github.api_url,
            "GITHUB_SERVER_URL": self.github.url,
            "GITHUB_EVENT_NAME": event.event,
            "GITHUB_EVENT_PATH": str(path),
            "GITHUB_STEP_SUMMARY": str(self.summary),
        }

    def run(self, event=None, status=0, **variables):
        """Returns the writes that it made."""
        env = self.variables(event or self.last_event()) | {"GITHUB_TOKEN": self.token} | variables
        start = len(self.github.faults.requests)
        result = CliRunner().invoke(main, ["action"], env=env, catch_exceptions=False)
        assert result.exit_code == status
        lines = [request.line for request in self.github.faults.requests[start:]]
        return [line for line in lines if not line.startswith("GET") and not line.endswith("/graphql")]


@pytest.fixture
def runs(github, repo, tmp_path):
    return Runs(github, repo, tmp_path)
