"""What each study runs, and the jobs that run it."""
