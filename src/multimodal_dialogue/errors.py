"""The error that bad input raises."""


class InputError(ValueError):
    """An input that cannot be used. The message is one sentence that names the input and the cause."""
