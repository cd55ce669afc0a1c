"""What the models share: CTC, the optimizer, calibration, label noise and folds."""
