"""Results as text, Markdown, JUnit and HTML."""
