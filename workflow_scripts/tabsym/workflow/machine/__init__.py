"""Running jobs on a machine: the job server, the run lock, conda and GPUs."""
