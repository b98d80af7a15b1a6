"""The exception that the command line reports as one message, with exit status 2."""


class UsageError(Exception):
    """The arguments or the input are invalid. The message states the cause and the remedy."""
