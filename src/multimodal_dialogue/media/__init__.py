"""Files and arrays to timed audio."""
