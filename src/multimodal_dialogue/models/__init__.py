"""Models, each with its configuration and processor."""
