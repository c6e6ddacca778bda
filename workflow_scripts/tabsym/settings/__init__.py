"""The shared parts of config.yaml's schema, and how presets and overrides are laid over it."""
