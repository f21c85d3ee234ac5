"""Corpus recipes, simulated conversations and feature datasets."""
