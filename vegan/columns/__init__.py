"""Reading files, and typed columns to tensors and back."""
