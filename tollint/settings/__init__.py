"""tollint's own settings: finding, validating and writing them."""
