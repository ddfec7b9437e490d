"""The measured tables of docs/claims.md and docs/layers.md."""
