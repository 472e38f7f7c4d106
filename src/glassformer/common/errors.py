"""What the library raises and warns when the fault lies with the input."""


class InputError(ValueError):
    """A mistake in the data, a file or an argument. The message names the cause."""


class InputWarning(UserWarning):
    """Something in the data that was handled, and that the user should know about."""
