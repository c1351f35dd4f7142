"""Where the user talks to the assistant: Telegram, or a terminal."""
