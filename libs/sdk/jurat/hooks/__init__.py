"""The link to coding agents on this machine: their sessions go to Jurat, and guidelines come back."""
