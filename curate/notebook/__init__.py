"""For notebooks: DataFrames, galleries, datasets and a cross-validator."""
