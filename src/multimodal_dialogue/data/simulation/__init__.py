"""Synthetic voices laid on real meetings' timelines, and what rooms and lines do to them."""
