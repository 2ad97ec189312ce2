"""What a backend supplies, and finding the backend of a device or a value."""
