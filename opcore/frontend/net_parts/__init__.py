"""The classes that `Net` is built from, each on the one before: blobs, records, copies."""
