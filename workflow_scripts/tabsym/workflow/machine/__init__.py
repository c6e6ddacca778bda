"""What a run needs of its machine: the job server, the run lock, GPUs and the console."""
