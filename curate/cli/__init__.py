"""The command line. It parses, calls the library and renders; nothing else."""
