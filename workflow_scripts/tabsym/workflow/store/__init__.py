"""The jobs that write a folder's measured tables, and that check or publish them."""
