"""Tables as arrays of floats, for fitting and predicting alike."""
