"""The scikit-learn faces of our networks, the wrappers and the registry."""
