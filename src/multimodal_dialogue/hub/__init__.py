"""Saving a checkpoint whole, and sharing it on the Hub."""

from .sharing import push_checkpoint, save_checkpoint

__all__ = ["push_checkpoint", "save_checkpoint"]
