"""Sync of a store with the user's other machines, through a git remote, and with a team, through its server."""
