"""The bot with no server: one event of a GitHub Actions workflow, and nothing kept afterwards."""
