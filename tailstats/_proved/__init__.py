"""Bounds that follow from the paper's Definition 2 alone. Lemmas are those of docs/proofs.md."""
