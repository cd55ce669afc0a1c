"""Training models, keeping them, and reading with them."""

import lazy_loader

# The public names are listed in __init__.pyi, and load on first use so that reading needs no database.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
