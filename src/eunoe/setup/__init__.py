"""Connecting hosts to Eunoe and disconnecting them, and updating or uninstalling Eunoe itself."""
