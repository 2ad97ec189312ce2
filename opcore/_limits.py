"""What a file may ask for. docs/trust.md states these, and each is far above real use."""

# protobuf's own limit on one message.
NET_FILE_BYTES = 2**31 - 1
# protobuf reads messages 100 deep, and an inner net lies three messages below its outer one.
NET_DEPTH = 30
STEP_DEPTH = 90
SCHEMA_DEPTH = 100
THREADS = 4096
