"""Signing in, and what a user's token may read."""

from flask import Blueprint

blueprint = Blueprint("sign_in", __name__)
