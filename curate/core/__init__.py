"""What every layer uses: records, errors, text, geometry, progress and files."""
