"""Generators of synthetic tasks to pretrain on."""
