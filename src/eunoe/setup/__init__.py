"""Connects hosts to Eunoe and takes it out of them again, and updates or removes Eunoe itself."""
