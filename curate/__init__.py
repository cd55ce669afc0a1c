"""Ground truth for OCR and handwritten mail."""
