"""Creating an App from a manifest."""

from flask import Blueprint

blueprint = Blueprint("manifest", __name__)
