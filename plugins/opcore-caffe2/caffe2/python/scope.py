"""Name and device scopes."""

from contextlib import AbstractContextManager

from opcore import CurrentDeviceScope as CurrentDeviceScope
from opcore import CurrentNameScope as CurrentNameScope
from opcore import DeviceScope as DeviceScope
from opcore import NameScope as NameScope

# Private by its spelling, but programs split names with it.
_NAMESCOPE_SEPARATOR = "/"


def EmptyNameScope() -> AbstractContextManager[None]:
    return NameScope("", reset=True)


def EmptyDeviceScope() -> AbstractContextManager[None]:
    return DeviceScope(None, reset=True)
