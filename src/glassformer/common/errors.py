"""What the library raises and warns when the fault lies with the input."""


class InputError(ValueError):
    """A mistake in the data, a file or an argument. The message names the cause.

    Examples
    --------
    >>> try:
    ...     model.predict(X.drop(columns="age"))
    ... except gf.InputError as error:
    ...     "'age'" in str(error)
    True
    """


class NoRows(InputError):
    """A file has a header at most. Among a folder's files that is no fault."""


class InputWarning(UserWarning):
    """Something in the data that was handled, and that the user should know about.

    Examples
    --------
    >>> import warnings
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     _ = model.predict(X.assign(region="west"))  # a level that the fit never saw
    >>> caught[0].category is gf.InputWarning
    True
    """
