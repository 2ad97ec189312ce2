"""The operators that run inner graphs."""

from opcore_onnx._common import OPCORE_REQUIRES as OPCORE_REQUIRES
from opcore_onnx.control._loops import If as If
from opcore_onnx.control._loops import Loop as Loop
from opcore_onnx.control._loops import SequenceMap as SequenceMap
from opcore_onnx.control._scans import BatchScan as BatchScan
from opcore_onnx.control._scans import Scan as Scan
