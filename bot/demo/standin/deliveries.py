"""The App's record of its webhook deliveries."""

from flask import Blueprint

blueprint = Blueprint("deliveries", __name__)
