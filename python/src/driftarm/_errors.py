class InputError(ValueError):
    """The experiment, an option or a file is wrong."""

    __module__ = "driftarm"


class RunError(RuntimeError):
    """A valid request could not be carried out. If a policy raised an exception, that is its `__cause__`."""

    __module__ = "driftarm"
