"""The review page: a local web page on a store. It parses, calls the library and renders."""

from curate.review.server import ReviewServer

__all__ = ["ReviewServer"]
