"""Exchanging the change log with other devices."""
