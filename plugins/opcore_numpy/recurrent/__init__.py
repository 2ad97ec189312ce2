"""Recurrent nets and their cells."""

from opcore_numpy.recurrent import _network, _sequences, _units

# A library's kernels are found among its globals and in its global dicts.
_NETWORK, _SEQUENCES, _UNITS = map(vars, (_network, _sequences, _units))
