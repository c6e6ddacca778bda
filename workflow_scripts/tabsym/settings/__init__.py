"""The schema of config.yaml, and how presets and overrides are laid over it."""
