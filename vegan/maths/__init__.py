"""Vicinities, kernels, GOLD and losses: plain functions of tensors."""
