"""The rotation paper's protocol, and the controls that it left undone."""
