"""One set of parameters for several name scopes."""

from types import SimpleNamespace

from opcore.training import ParameterSharing as ParameterSharing
from opcore.training import parameter_name

parameter_sharing_context = SimpleNamespace(get_parameter_name=parameter_name)
