"""The jobs that compute: download, pretrain and evaluate."""
