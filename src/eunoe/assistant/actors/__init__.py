"""The assistant's actors, which run side by side and exchange messages."""
