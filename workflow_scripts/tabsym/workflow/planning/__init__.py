"""From the settings to the jobs that a study needs. It imports nothing heavy."""
