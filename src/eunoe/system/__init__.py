"""The operating system as Eunoe uses it: files, locks, processes, time and git. Nothing here knows of memories."""
