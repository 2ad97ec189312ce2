"""Importing this makes the current workspace the default one of `opcore.pipeline`."""

from caffe2.python._import_c_extension import named
from opcore.pipeline import set_default_workspace

set_default_workspace(lambda: named.current)
