"""Generators and critics, as plain `nn.Module`s."""
