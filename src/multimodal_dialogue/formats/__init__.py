"""Events and annotations, in and out: a file per format."""
