"""Where `opcore/cli/_survey.py` finds `Provider`."""

from opcore.registry._library import Provider as Provider
