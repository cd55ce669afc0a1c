"""The routes that the page calls. Whatever writes is a POST of JSON."""
