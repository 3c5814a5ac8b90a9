"""The triage queue's pages."""

from flask import Blueprint

from bot.settings.operator import OperatorSettings
from bot.store.database import Database
from bot.web.pages import formats
from bot.web.pages.late import late
from bot.web.pages.site import Site

_REPOSITORY = "/queue/<owner>/<name>"
_ROUTES = [
    ("/", "queue", "start", ["GET"]),
    (_REPOSITORY, "queue", "queue", ["GET"]),
    (f"{_REPOSITORY}/groups/<group_id>", "group", "group", ["GET"]),
    (f"{_REPOSITORY}/groups/<group_id>/family", "group", "family", ["GET"]),
    (f"{_REPOSITORY}/issues/<int(min=1, max=999999999):number>", "group", "issue", ["GET"]),
    (f"{_REPOSITORY}/repro", "repro", "repro", ["GET"]),
    (f"{_REPOSITORY}/runs/<run_id>", "repro", "run", ["GET"]),
    (f"{_REPOSITORY}/history", "history", "history", ["GET"]),
    (f"{_REPOSITORY}/no-crash", "history", "no_crash", ["GET"]),
    (f"{_REPOSITORY}/actions", "forms", "submit", ["POST"]),
    (f"{_REPOSITORY}/preview", "forms", "preview", ["POST"]),
    (f"{_REPOSITORY}/dismiss", "forms", "dismiss", ["POST"]),
    (f"{_REPOSITORY}/undo", "forms", "undo", ["POST"]),
    (f"{_REPOSITORY}/try", "try_it", "try_it", ["GET", "POST"]),
]


def pages_blueprint(database: Database, settings: OperatorSettings) -> Blueprint:
    blueprint = Blueprint("pages", __name__)
    site = Site(database, settings.github_web_url)
    blueprint.url_value_preprocessor(site.take_repository_name)
    blueprint.before_request(site.admit)
    for rule, module, view, methods in _ROUTES:
        blueprint.add_url_rule(rule, view, late(module, view), methods=methods)
    for name, function in formats.FILTERS.items():
        blueprint.add_app_template_filter(function, name)
    blueprint.record_once(lambda state: state.app.jinja_env.globals.update(formats.GLOBALS))
    return blueprint
