"""`DataType`: the numbers that operators such as `Cast` and `ConstantFill` take for a dtype."""

from opcore.proto import TensorProto


class DataType:
    UNDEFINED = TensorProto.UNDEFINED
    FLOAT = TensorProto.FLOAT
    INT32 = TensorProto.INT32
    BYTE = TensorProto.BYTE
    STRING = TensorProto.STRING
    BOOL = TensorProto.BOOL
    UINT8 = TensorProto.UINT8
    INT8 = TensorProto.INT8
    UINT16 = TensorProto.UINT16
    INT16 = TensorProto.INT16
    INT64 = TensorProto.INT64
    FLOAT16 = TensorProto.FLOAT16
    DOUBLE = TensorProto.DOUBLE
    ZERO_COLLISION_HASH = TensorProto.ZERO_COLLISION_HASH
    REBATCHING_BUFFER = TensorProto.REBATCHING_BUFFER
    # Caffe2 has none of these. All but the first two need the package ml_dtypes.
    UINT32 = TensorProto.UINT32
    UINT64 = TensorProto.UINT64
    BFLOAT16 = TensorProto.BFLOAT16
    FLOAT8_E3M4 = TensorProto.FLOAT8_E3M4
    FLOAT8_E4M3 = TensorProto.FLOAT8_E4M3
    FLOAT8_E4M3B11FNUZ = TensorProto.FLOAT8_E4M3B11FNUZ
    FLOAT8_E4M3FN = TensorProto.FLOAT8_E4M3FN
    FLOAT8_E4M3FNUZ = TensorProto.FLOAT8_E4M3FNUZ
    FLOAT8_E5M2 = TensorProto.FLOAT8_E5M2
    FLOAT8_E5M2FNUZ = TensorProto.FLOAT8_E5M2FNUZ
    FLOAT8_E5M3FNU = TensorProto.FLOAT8_E5M3FNU
    FLOAT8_E8M0FNU = TensorProto.FLOAT8_E8M0FNU
    FLOAT4_E2M1FN = TensorProto.FLOAT4_E2M1FN
    INT4 = TensorProto.INT4
    UINT4 = TensorProto.UINT4
    INT2 = TensorProto.INT2
    UINT2 = TensorProto.UINT2
    FLOAT6_E2M3FN = TensorProto.FLOAT6_E2M3FN
    FLOAT6_E3M2FN = TensorProto.FLOAT6_E3M2FN
