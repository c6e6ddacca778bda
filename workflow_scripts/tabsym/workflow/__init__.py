"""What runs any study: its plan, its jobs, and what a run needs of its machine."""
