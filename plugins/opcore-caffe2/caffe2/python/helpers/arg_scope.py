"""Default keywords for layers."""

from opcore import training

arg_scope = training.brew.arg_scope
get_current_scope = training.current_arg_scope
