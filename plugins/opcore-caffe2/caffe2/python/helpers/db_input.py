"""Input from a DB."""

from inspect import unwrap

from opcore.training import brew

db_input = unwrap(brew.db_input)
