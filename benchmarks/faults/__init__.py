"""The fault run: traffic, real processes, and everything that can go wrong between them."""
