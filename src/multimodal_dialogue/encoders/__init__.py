"""Pretrained models that turn one kind of signal into features."""
