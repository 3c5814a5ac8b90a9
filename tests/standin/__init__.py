"""The demo's stand-in for GitHub, with what only tests need: faults, Actions and the making of Apps."""

from bot.demo import standin
from tests.standin import manifest
from tests.standin.actions import Actions
from tests.standin.faults import Faults
from tests.standin.hub import Hub


class StandIn(standin.StandIn):
    def __init__(self) -> None:
        super().__init__(Hub)
        self.faults = Faults(self.app)
        self.actions = Actions(self.app, self.hub)
        self.app.register_blueprint(manifest.blueprint)

    def __exit__(self, *error: object) -> None:
        self.faults.clear()
        self.actions.close()
        super().__exit__(*error)
