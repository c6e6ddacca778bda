"""A results folder: reading, reusing, adding to and verifying its rows."""
