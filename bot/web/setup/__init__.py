"""The page that creates the App, which `crashbot serve` shows while it has no credentials."""
