"""One module per command, named after it and holding it as `command`. Heavy imports go inside the function."""
