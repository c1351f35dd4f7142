"""What several commands share: options, output and reports. No module here holds a command."""
