"""A control for the rotation paper, which does not say how it scaled its inputs."""
