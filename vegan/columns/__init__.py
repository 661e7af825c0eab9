"""Kinds of column, and the codecs that turn outputs into tensors and back."""
