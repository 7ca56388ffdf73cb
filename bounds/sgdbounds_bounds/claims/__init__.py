"""The records that claims are written in, and the catalogue that holds them."""
